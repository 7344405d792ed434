//! The table of kills for each job and fault.

use super::cases::Fault;

const HEADINGS: [&str; 7] =
    ["Job", "Kills alone", "Restarts", "Cuts", "Pauses", "Full disks", "All kills"];

pub struct Line {
    pub name: String,
    pub job: String,
    pub fault: Fault,
    pub kills: u64,
    pub faults: u64,
    pub failure: Option<String>,
}

pub fn table(lines: &[&Line]) -> String {
    let mut rows = vec![HEADINGS.map(str::to_owned).to_vec()];
    rows.extend(lines.chunk_by(|one, next| one.job == next.job).map(|job| row(&job[0].job, job)));
    rows.push(row("All", lines));
    let width = |column: usize| rows.iter().map(|row| row[column].len()).max().unwrap_or(0);
    let widths: Vec<_> = (0..HEADINGS.len()).map(width).collect();
    rows.insert(1, widths.iter().map(|width| "-".repeat(*width)).collect());
    let text = rows.iter().map(|row| {
        let cells = row.iter().zip(&widths).map(|(cell, &width)| format!("{cell:width$}"));
        format!("| {} |\n", cells.collect::<Vec<_>>().join(" | "))
    });
    text.collect::<String>() + "\nIn parentheses are the kills that followed those faults."
}

fn row(name: &str, lines: &[&Line]) -> Vec<String> {
    let cells = Fault::ALL.map(|fault| {
        let own = || lines.iter().filter(move |line| line.fault == fault);
        let kills: u64 = own().map(|line| line.kills).sum();
        match fault {
            _ if own().next().is_none() => String::new(),
            _ if own().any(|line| line.failure.is_some()) => "FAILED".to_owned(),
            Fault::None => kills.to_string(),
            _ => format!("{} ({kills})", own().map(|line| line.faults).sum::<u64>()),
        }
    });
    let kills: u64 = lines.iter().map(|line| line.kills).sum();
    [name.to_owned()].into_iter().chain(cells).chain([kills.to_string()]).collect()
}
