//! Quoting the user's own command line back to them, without its secrets.

use chunkwise::ParameterSpec;

pub fn arguments() -> impl Iterator<Item = String> {
    std::env::args_os().skip(1).map(|argument| argument.to_string_lossy().into_owned())
}

/// `argument` without whatever a URL in it says about credentials and options.
pub fn without_password(argument: &str) -> String {
    let Some((scheme, rest)) = argument.split_once("://") else { return argument.to_owned() };
    let (user, address) = match rest.rsplit_once('@') {
        Some((credentials, _)) if credentials.contains('?') => return format!("{scheme}://***"),
        Some((credentials, address)) => match credentials.split_once(':') {
            Some((user, _)) => (format!("{user}:***@"), address),
            None => (format!("{credentials}@"), address),
        },
        None => (String::new(), rest),
    };
    match address.split_once('?') {
        Some((address, options)) if options.contains("password") => {
            format!("{scheme}://{user}{address}?***")
        }
        _ => format!("{scheme}://{user}{address}"),
    }
}

/// `text`, which may quote arguments that no job file has yet called secret or harmless.
pub fn arguments_in(text: &str) -> String {
    arguments().fold(text.to_owned(), |text, argument| match argument.split_once('=') {
        Some((name, _)) if !name.starts_with("--") && !name.contains(':') => {
            text.replace(&argument, &format!("{name}=***"))
        }
        _ => text.replace(&argument, &without_password(&argument)),
    })
}

/// This process's command line, ready to paste once its stars are filled in.
pub fn command_line(specs: &[ParameterSpec]) -> String {
    line_of(arguments(), specs)
}

/// The same for this program with other arguments.
pub fn line_of(arguments: impl IntoIterator<Item = String>, specs: &[ParameterSpec]) -> String {
    let is_secret = |written: &str| {
        // Spring's older form is `-name(type)`.
        let bare = written.trim().trim_start_matches(['-', '+']).split('(').next();
        specs.iter().any(|spec| spec.secret && (spec.name == written || Some(&*spec.name) == bare))
    };
    let mut is_property = false;
    let words = arguments.into_iter().map(|argument| {
        let follows_option = std::mem::replace(&mut is_property, argument == "-D");
        match argument.split_once('=') {
            Some((name, _)) if follows_option || name.starts_with("-D") || is_secret(name) => {
                format!("{name}=***")
            }
            _ => without_password(&argument),
        }
    });
    let is_plain = |c: char| c.is_alphanumeric() || "-_=./:@,+%".contains(c);
    let program = std::env::args_os().next().map(std::path::PathBuf::from).unwrap_or_default();
    words.fold(program.file_name().unwrap_or_default().display().to_string(), |line, word| {
        match word.chars().all(is_plain) {
            true => format!("{line} {word}"),
            false => format!("{line} '{}'", word.replace('\'', r"'\''")),
        }
    })
}
