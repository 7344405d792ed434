//! A job's flow as a picture, with the path that its attempts have taken.

mod layout;
mod path;

use chunkwise_core::JobExecution;
use chunkwise_core::chart::{Chart, Shape, Way};
use maud::{Markup, html};

use self::layout::{Layout, NODE_HEIGHT, Point, shortened};
use self::path::Path;
use super::words::tone;

/// Nobody can read more.
const MAX_NODES: usize = 200;

/// The most that fits beside a page's main column.
const NARROW: i32 = 316;

/// The card of a flow, in one of two places on its page.
#[derive(Default)]
pub(super) struct Placed {
    pub in_main: Markup,
    pub aside: Markup,
}

pub(super) fn card(chart: &Chart, attempts: &[JobExecution]) -> Placed {
    let layout = (chart.nodes.len() <= MAX_NODES).then(|| Layout::of(chart));
    let card = html! { section.card {
        h2 { "Flow" }
        @if let Some(layout) = &layout { (draw(chart, layout, attempts)) }
        @else { p.muted { "It is too large to draw. " code { "chunkwise check --graph" } " prints it." } }
    } };
    match layout.is_some_and(|layout| layout.width > NARROW) {
        true => Placed { in_main: card, ..Placed::default() },
        false => Placed { aside: card, ..Placed::default() },
    }
}

fn draw(chart: &Chart, layout: &Layout, attempts: &[JobExecution]) -> Markup {
    let path = Path::of(chart, attempts);
    let label = |way: &Way| layout::label(way).map(shortened);
    html! { div.scroll tabindex="0" {
        svg.flow.unrun[attempts.is_empty()] width=(layout.width) height=(layout.height) role="group" aria-label="The flow" {
            @for (index, (arrow, line)) in chart.arrows.iter().zip(&layout.lines).enumerate() {
                g.arrow.taken[path.arrows.contains(&index)] .restart[arrow.way == Way::Restart] {
                    path.line d=(curve(&line.points)) {}
                    path.head d=(head(&line.points)) {}
                    @if let Some(label) = label(&arrow.way) { text x=(line.label.0) y=(line.label.1) { (label) } }
                }
            }
            @for (index, (node, (Point(x, y), width))) in chart.nodes.iter().zip(&layout.boxes).enumerate() {
                @let status = path.status(chart, index);
                g class={ "node " (status.map_or("", tone)) } {
                    title { (node.label) @if let Some(status) = status.filter(|_| node.shape == Shape::Step) { ": " (status) } }
                    @let (left, top) = (x - width / 2, y - NODE_HEIGHT / 2);
                    @if node.shape == Shape::Decider {
                        path d=(format!("M{left} {y}l12 -{half}h{side}l12 {half}l-12 {half}h-{side}z", half = NODE_HEIGHT / 2, side = width - 24)) {}
                    } @else {
                        rect.frame[matches!(node.shape, Shape::Flow | Shape::Fork | Shape::Join)] x=(left) y=(top) width=(width) height=(NODE_HEIGHT)
                            rx=(if matches!(node.shape, Shape::End(_)) { NODE_HEIGHT / 2 } else { 6 }) {}
                    }
                    text x=(x) y=(y) { (shortened(&node.label)) }
                }
            }
        }
    } }
}

/// It leaves and reaches each point upright.
fn curve(points: &[Point]) -> String {
    let pieces = points.windows(2).map(|pair| {
        let (Point(x0, y0), Point(x1, y1)) = (pair[0], pair[1]);
        format!("M{x0} {y0}C{x0} {middle} {x1} {middle} {x1} {y1}", middle = y0.midpoint(y1))
    });
    pieces.collect()
}

fn head(points: &[Point]) -> String {
    let [.., Point(_, before), Point(x, y)] = points else { return String::new() };
    format!("M{x} {y}l-4 {}h8z", if before < y { -7 } else { 7 })
}
