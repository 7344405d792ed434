//! Puts a program's output in the log, without the job's secrets.

use std::io::{self, BufRead, BufReader, PipeReader, Read};
use std::sync::mpsc::{self, Receiver};

use chunkwise_core::{Error, JobParameters};

/// A longer line is logged in pieces.
const MAX_LINE: u64 = 16 << 10;

/// Logs each line of `output`, and at its end sends the last.
pub(crate) fn log(
    output: PipeReader,
    program: &str,
    parameters: &JobParameters,
) -> io::Result<Receiver<Option<String>>> {
    let (secrets, (sender, receiver)) = (Secrets::of(parameters), mpsc::channel());
    let program = parameters.without_secrets(program);
    std::thread::Builder::new().name("chunkwise-command".to_owned()).spawn(move || {
        let (mut output, mut line, mut last) = (BufReader::new(output), Vec::new(), None);
        loop {
            let read = output.by_ref().take(MAX_LINE).read_until(b'\n', &mut line).unwrap_or(0);
            if read == 0 && line.is_empty() {
                break;
            }
            let is_whole = read == 0 || line.ends_with(b"\n");
            let end = if is_whole { line.len() } else { secrets.safe_end(&line) };
            if end > 0 {
                let text = secrets.hide(String::from_utf8_lossy(&line[..end]).trim_end());
                tracing::info!("{program}: {text}");
                last = Some(text).filter(|text| !text.is_empty()).or(last);
                line.drain(..end);
            }
        }
        // Nobody listens if the pipe outlived the command.
        let _ = sender.send(last);
    })?;
    Ok(receiver)
}

/// Each line of each secret, since output is seen a line at a time. The longest comes first.
struct Secrets(Vec<String>);

impl Secrets {
    fn of(parameters: &JobParameters) -> Self {
        let mut lines = Vec::new();
        for (_, secret) in parameters.iter().filter(|(_, parameter)| parameter.secret) {
            lines.extend(secret.value.to_string().lines().map(|line| line.trim().to_owned()));
        }
        lines.retain(|line| !line.is_empty());
        lines.sort_by_key(|line| std::cmp::Reverse(line.len()));
        Self(lines)
    }

    fn hide(&self, text: &str) -> String {
        self.0.iter().fold(Error::config(text), |text, secret| text.hiding(secret)).cause()
    }

    /// Where an unfinished line can be cut without parting a secret.
    fn safe_end(&self, line: &[u8]) -> usize {
        if (line.len() as u64) < MAX_LINE {
            return 0;
        }
        let end = line.len().saturating_sub(self.0.first().map_or(0, String::len));
        let ends = self.0.iter().filter_map(|secret| {
            let mut starts = end.saturating_sub(secret.len())..end;
            let start = starts.rfind(|start| line[*start..].starts_with(secret.as_bytes()))?;
            Some(start + secret.len())
        });
        ends.fold(end, usize::max)
    }
}
