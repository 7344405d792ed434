//! What the user sees: results on standard output, and everything else on standard error.

mod json;
mod log;
mod output;
mod progress;
mod table;
mod text;

pub use self::json::{
    branch_json, execution_json, preview_json, reject_json, step_json, value_json,
};
pub use self::log::{described, log_to_stderr, say, say_causes, say_error, warn};
pub use self::output::{JsonArray, print, print_after_the_fact};
pub use self::progress::ProgressReport;
pub use self::table::table;
pub use self::text::{details, history, preview, records, reject, summary, thousands};
