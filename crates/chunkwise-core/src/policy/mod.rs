//! What a step does about errors, and how its chunks and transactions are shaped.

mod classes;
mod completion;
mod retry;
mod skip;
mod transaction;

pub(crate) use self::classes::{Classes, is_hopeless};
pub use self::completion::{CompletionPolicy, Fill};
pub use self::retry::{Backoff, Retry, RetryPolicy};
pub use self::skip::{Skip, SkipPolicy, Tally};
pub use self::transaction::{Isolation, Propagation, TransactionSettings};
