//! Columns of text, lined up.

use unicode_width::UnicodeWidthStr;

/// Lays out `rows` under `headings`. A heading that begins with `>` makes its column right-aligned.
pub fn table<const N: usize>(
    headings: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> String {
    let names = headings.map(|heading| heading.trim_start_matches('>').to_owned());
    let lines: Vec<_> = [names].into_iter().chain(rows).map(Vec::from).collect();
    lined_up(&lines, &headings.map(|heading| heading.starts_with('>')))
}

/// Each line has a cell for each entry of `to_the_right`.
pub(super) fn lined_up(lines: &[Vec<String>], to_the_right: &[bool]) -> String {
    let widths = (0..to_the_right.len())
        .map(|column| lines.iter().map(|line| line[column].width()).max().unwrap_or(0));
    let widths: Vec<_> = widths.collect();
    let lines = lines.iter().map(|line| {
        let cells =
            line.iter().zip(&widths).zip(to_the_right).map(|((cell, width), to_the_right)| {
                let padding = " ".repeat(width - cell.width());
                if *to_the_right { padding + cell } else { format!("{cell}{padding}") }
            });
        cells.collect::<Vec<_>>().join("  ").trim_end().to_owned()
    });
    lines.collect::<Vec<_>>().join("\n")
}
