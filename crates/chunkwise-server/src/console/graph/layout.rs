//! Places a chart in rows from the top down. Between two rows of nodes lies one for the arrows' labels,
//! and an arrow has a place of its own in each row that it crosses.

use chunkwise_core::chart::{Chart, Way};

pub(super) const NODE_HEIGHT: i32 = 30;
const ROW: i32 = 36;
const GAP: i32 = 14;
const MAX_LABEL: usize = 32;

#[derive(Clone, Copy)]
pub(super) struct Point(pub i32, pub i32);

pub(super) struct Line {
    pub points: Vec<Point>,
    pub label: Point,
}

pub(super) struct Layout {
    /// The centre and the width of each node.
    pub boxes: Vec<(Point, i32)>,
    pub lines: Vec<Line>,
    pub width: i32,
    pub height: i32,
}

/// A node, or an arrow where it crosses a row.
struct Cell {
    row: usize,
    width: i32,
    /// The cells that it hangs from.
    above: Vec<usize>,
    x: i32,
}

pub(super) fn label(way: &Way) -> Option<&str> {
    match way {
        Way::On(pattern) => Some(pattern),
        Way::Restart => Some("restart"),
        _ => None,
    }
}

pub(super) fn shortened(text: &str) -> String {
    match text.char_indices().nth(MAX_LABEL) {
        Some((at, _)) => format!("{}…", &text[..at]),
        None => text.to_owned(),
    }
}

/// In a font of fixed width, in which East Asian letters take two places.
fn text_width(text: &str) -> i32 {
    shortened(text).chars().map(|c| if c < '\u{1100}' { 7 } else { 12 }).sum()
}

impl Layout {
    pub fn of(chart: &Chart) -> Self {
        let nodes = chart.nodes.iter().zip(ranks(chart));
        let cell = |row, width, above| Cell { row, width, above, x: 0 };
        let mut cells: Vec<_> = nodes
            .map(|(node, rank)| cell(2 * rank, text_width(&node.label) + 32, Vec::new()))
            .collect();
        let mut chains = Vec::new();
        for arrow in &chart.arrows {
            let [top, bottom] = if cells[arrow.from].row <= cells[arrow.to].row {
                [arrow.from, arrow.to]
            } else {
                [arrow.to, arrow.from]
            };
            let mut chain = vec![top];
            // An arrow back to its own node dips into the row below.
            for row in cells[top].row + 1..cells[bottom].row.max(cells[top].row + 2) {
                let width = label(&arrow.way).filter(|_| chain.len() == 1).map_or(0, text_width);
                cells.push(cell(row, width, chain.last().copied().into_iter().collect()));
                chain.push(cells.len() - 1);
            }
            cells[bottom].above.extend(chain.last().filter(|_| top != bottom));
            chain.push(bottom);
            chains.push(chain);
        }
        spread(&mut cells);

        let left = cells.iter().map(|cell| cell.x - cell.width / 2).min().unwrap_or(0) - GAP / 2;
        let centre =
            |cell: &Cell| Point(cell.x - left, NODE_HEIGHT / 2 + 2 + cell.row as i32 * ROW);
        let lines = chart.arrows.iter().zip(chains).map(|(arrow, chain)| {
            let mut points: Vec<_> = chain.iter().map(|cell| centre(&cells[*cell])).collect();
            let (label, last) = (points[1], points.len() - 1);
            for (end, next) in [(0, 1), (last, last - 1)] {
                // Arrows fan out along the edge of their node.
                let (reach, Point(x, y)) = (cells[chain[end]].width / 2 - 16, points[end]);
                let side = if arrow.from == arrow.to { if end == 0 { -10 } else { 10 } } else { 0 };
                let shift = ((points[next].0 - x) / 3 + side).clamp(-reach.max(0), reach.max(0));
                points[end] = Point(x + shift, y + (points[next].1 - y).signum() * NODE_HEIGHT / 2);
            }
            if chain[0] != arrow.from {
                points.reverse();
            }
            Line { points, label }
        });
        Self {
            lines: lines.collect(),
            boxes: cells[..chart.nodes.len()]
                .iter()
                .map(|cell| (centre(cell), cell.width))
                .collect(),
            width: cells.iter().map(|cell| centre(cell).0 + cell.width / 2).max().unwrap_or(0)
                + GAP / 2,
            height: cells.iter().map(|cell| centre(cell).1).max().unwrap_or(0)
                + NODE_HEIGHT / 2
                + 2,
        }
    }
}

/// The longest way to each node, leaving out the arrows that close a loop.
fn ranks(chart: &Chart) -> Vec<usize> {
    fn visit(chart: &Chart, node: usize, seen: &mut [bool], finished: &mut Vec<usize>) {
        if !std::mem::replace(&mut seen[node], true) {
            chart
                .arrows
                .iter()
                .filter(|arrow| arrow.from == node)
                .for_each(|arrow| visit(chart, arrow.to, seen, finished));
            finished.push(node);
        }
    }
    let (mut seen, mut finished) = (vec![false; chart.nodes.len()], Vec::new());
    (0..chart.nodes.len()).for_each(|node| visit(chart, node, &mut seen, &mut finished));
    let mut ranks = vec![0; chart.nodes.len()];
    while let Some(node) = finished.pop() {
        for arrow in
            chart.arrows.iter().filter(|arrow| arrow.from == node && finished.contains(&arrow.to))
        {
            ranks[arrow.to] = ranks[arrow.to].max(ranks[node] + 1);
        }
    }
    ranks
}

/// Puts each cell below those that it hangs from, as far as its neighbours let it.
fn spread(cells: &mut [Cell]) {
    for row in 0..=cells.iter().map(|cell| cell.row).max().unwrap_or(0) {
        let wish = |cell: &Cell| {
            cell.above.iter().map(|above| cells[*above].x).sum::<i32>()
                / cell.above.len().max(1) as i32
        };
        let members = cells.iter().enumerate().filter(|(_, cell)| cell.row == row);
        let mut wishes: Vec<_> = members.map(|(index, cell)| (wish(cell), index)).collect();
        wishes.sort_unstable();
        let (mut free, mut pushed) = (i32::MIN / 2, 0);
        for &(wish, index) in &wishes {
            let cell = &mut cells[index];
            cell.x = wish.max(free + cell.width / 2);
            (free, pushed) = (cell.x + cell.width / 2 + GAP, pushed + cell.x - wish);
        }
        wishes.iter().for_each(|(_, index)| cells[*index].x -= pushed / wishes.len() as i32);
    }
}
