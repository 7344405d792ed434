//! Which parts of a job file a message may quote.
//!
//! A file with a problem cannot be trusted to say where its secrets are: `connections` or `secret`
//! may be the very word that is misspelt, and the TOML may not parse. So this goes by the text
//! alone, and a line is withheld unless it is known to be harmless.

use toml::de::DeTable;

/// Also bounds the work for each problem.
const MAX_QUOTED_LINE: usize = 400;
const MAX_QUOTED_TEXT: usize = 100;

/// The part of the file in which a line stands.
#[derive(Clone, Copy)]
pub(super) enum Section {
    Top,
    Parameters,
    Step,
    Other,
}

impl Section {
    /// The section of `line`, if the line before it is in this one.
    pub fn followed_by(self, line: &str) -> Self {
        let Some(header) = line.trim_start().strip_prefix('[') else { return self };
        let header = header.trim_start_matches(['[', ' ']);
        if ["step]", "step.", "template.", "flow."].iter().any(|start| header.starts_with(start)) {
            Self::Step
        } else if header.starts_with("parameters]") {
            Self::Parameters
        } else {
            Self::Other
        }
    }

    pub fn may_quote(self, line: &str) -> bool {
        if line.len() > MAX_QUOTED_LINE || line.contains(|c: char| c.is_control() && c != '\t') {
            return false;
        }
        let line = line.trim().to_lowercase();
        let mentions = |words: &[&str]| words.iter().any(|word| line.contains(word));
        if holds_credentials(&line) || mentions(&["passw", "pwd", "secret", "token"]) {
            return false;
        }
        let key = line.split('=').next().unwrap_or_default().trim_end();
        match self {
            Self::Top => matches!(key, "name" | "description" | "parent" | "merge" | "abstract"),
            Self::Parameters => is_header(&line) || is_plain_parameter(&line),
            // A parameter strays here when its header is forgotten.
            Self::Step => !mentions(&["default"]),
            Self::Other => is_header(&line) && !line.contains(['"', '\'']),
        }
    }
}

fn is_header(line: &str) -> bool {
    line.starts_with('[') && line.ends_with(']') && !line.contains(['=', ','])
}

/// Whether `line` is a whole parameter, none of whose keys could be a slip for `secret`.
fn is_plain_parameter(line: &str) -> bool {
    let inline = line.split_once('=').is_some_and(|(_, rest)| rest.trim_start().starts_with('{'));
    let is_plain = |keys: &DeTable<'_>| {
        keys.keys().all(|key| matches!(&**key.get_ref(), "type" | "default" | "identifying"))
    };
    // Lower case turned a date's `T` into `t`, which TOML takes too.
    inline
        && DeTable::parse(line).is_ok_and(|parsed| {
            parsed.get_ref().values().all(|value| value.get_ref().as_table().is_some_and(is_plain))
        })
}

/// Whether `text` looks like a URL or a connection string, well-formed or not.
pub(crate) fn holds_credentials(text: &str) -> bool {
    let user_and_password = text.split_once(':').is_some_and(|(_, rest)| rest.contains('@'));
    user_and_password || text.contains("://") || text.to_lowercase().contains("password=")
}

/// `text` as a message may show it. A URL is easily put where a name belongs.
pub(crate) fn quoted(text: &str) -> String {
    if holds_credentials(text) {
        return "`***`".to_owned();
    }
    let shown = &text[..text.floor_char_boundary(MAX_QUOTED_TEXT)];
    format!("`{shown}{}`", if shown.len() < text.len() { "..." } else { "" })
}
