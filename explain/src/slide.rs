//! Lays a story out as an SVG slide: a panel for each step.

use svg::node::element::{Group, Image, Polygon, Rectangle, SVG, Text};
use svg::{Document, Node};

use crate::figure::{Figure, Stroke};
use crate::story::{Cell, Diagram, Step, Story};

const COLUMNS: usize = 3;
const PANEL_WIDTH: f32 = 500.0;
const GAP: f32 = 24.0;
const PADDING: f32 = 16.0;
const INNER_WIDTH: f32 = PANEL_WIDTH - 2.0 * PADDING;
const TITLE_HEIGHT: f32 = 72.0;
const HEADING_HEIGHT: f32 = 50.0;
const LINE_HEIGHT: f32 = 21.0;
const CAPTION_ADVANCE: f32 = 7.6;
const DIAGRAM_HEIGHT: f32 = 288.0;
const LARGEST_CELL: f32 = 30.0;
/// What fits a panel. The text form of a story has all of it.
const LINE_LENGTH: usize = 50;
const MOST_LINES: usize = 18;
const MOST_ROWS: usize = 32;

const INK: &str = "#1f2933";
const SET: &str = "#7fb2e5";
const CLEAR: &str = "#e4e7eb";
const MARK: &str = "#d64545";

impl Story {
    pub fn to_svg(&self) -> String {
        let (mut panels, mut top) = (Group::new(), TITLE_HEIGHT);
        let columns = if matches!(self.steps.len(), 4 | 7 | 8) {
            self.steps.len().div_ceil(2)
        } else {
            self.steps.len().clamp(1, COLUMNS)
        };
        for row in self.steps.chunks(columns) {
            let contents: Vec<_> = row.iter().map(panel).collect();
            let height = contents.iter().map(|&(_, height)| height).fold(0.0, f32::max);
            for (column, (content, _)) in contents.into_iter().enumerate() {
                let left = GAP + column as f32 * (PANEL_WIDTH + GAP);
                panels
                    .append(rectangle([left, top], [PANEL_WIDTH, height], "#f8f9fb").set("rx", 8));
                panels.append(
                    content.set("transform", format!("translate({} {top})", left + PADDING)),
                );
            }
            top += height + GAP;
        }
        let width = GAP + columns as f32 * (PANEL_WIDTH + GAP);
        let title_size = (1.6 * width / self.title.chars().count() as f32).min(26.0);
        let document = Document::new()
            .set("viewBox", (0, 0, width, top))
            .set("font-family", "DejaVu Sans Mono, Menlo, Consolas, monospace")
            .add(rectangle([0.0; 2], [width, top], "white"))
            .add(text(&self.title, [GAP, 46.0], title_size))
            .add(panels);
        format!("{document}\n")
    }
}

/// Its contents, and their height.
fn panel(Step { heading, diagram, lines, figure }: &Step) -> (Group, f32) {
    let mut group = Group::new().add(text(heading, [0.0, 32.0], 19.0).set("font-weight", "bold"));
    let mut y = HEADING_HEIGHT + draw(diagram, &mut group);
    if let Some(figure) = figure {
        group.append(drawing(figure));
        y += figure.size.y + 8.0;
    }
    let options = textwrap::Options::new(LINE_LENGTH).subsequent_indent("\u{a0}\u{a0}");
    let mut lines: Vec<_> = lines.iter().flat_map(|line| textwrap::wrap(line, &options)).collect();
    if lines.len() > MOST_LINES {
        let left_out = lines.drain(MOST_LINES / 2..lines.len() - MOST_LINES / 2 + 1).count();
        lines.insert(MOST_LINES / 2, format!("... {left_out} more lines ...").into());
    }
    for line in lines {
        y += LINE_HEIGHT;
        group.append(text(&line, [0.0, y], 15.0));
    }
    (group, y + PADDING)
}

/// An inner viewport, which cuts off what lies outside it.
fn drawing(Figure { size, backdrop, outlines, labels }: &Figure) -> SVG {
    let mut viewport =
        SVG::new().set("y", HEADING_HEIGHT).set("width", size.x).set("height", size.y);
    if let Some(uri) = backdrop {
        viewport.append(
            Image::new().set("href", uri.as_str()).set("width", size.x).set("height", size.y),
        );
    }
    for (stroke, corners) in outlines {
        let (color, width) = match stroke {
            Stroke::Faint => ("#9aa5b1", 0.6),
            Stroke::Plain => (INK, 1.3),
            Stroke::Marked => (MARK, 1.8),
        };
        let points = Vec::from_iter(corners.iter().map(|it| format!("{:.1},{:.1}", it.x, it.y)));
        viewport.append(
            Polygon::new()
                .set("points", points.join(" "))
                .set("fill", "none")
                .set("stroke", color)
                .set("stroke-width", width),
        );
    }
    labels.iter().for_each(|(at, label)| viewport.append(text(label, at.to_array(), 12.0)));
    viewport
}

/// Returns the height that it took.
fn draw(Diagram { rows, outline }: &Diagram, group: &mut Group) -> f32 {
    let rows = &rows[..rows.len().min(MOST_ROWS)];
    let Some(columns) = rows.iter().map(|(_, cells)| cells.len() as f32).reduce(f32::max) else {
        return 0.0;
    };
    let left =
        rows.iter().map(|(caption, _)| caption.len() as f32 * CAPTION_ADVANCE).fold(0.0, f32::max);
    let side =
        ((INNER_WIDTH - left) / columns).min(DIAGRAM_HEIGHT / rows.len() as f32).min(LARGEST_CELL);
    let side = (side * 2.0).floor().max(1.0) / 2.0;
    let pitch = if left > 0.0 { side.max(16.0) } else { side };
    let (width, height) = (columns * side, rows.len() as f32 * pitch);

    let (mut cells, mut marks) = (Group::new().set("stroke", "white"), Group::new());
    for (row, (caption, row_cells)) in rows.iter().enumerate() {
        let top = HEADING_HEIGHT + row as f32 * pitch;
        let baseline = top + pitch / 2.0 + 4.0;
        if !caption.is_empty() {
            marks.append(text(caption, [0.0, baseline], 12.0));
        }
        for (column, Cell { is_set, is_marked, label }) in row_cells.iter().enumerate() {
            let corner = [left + column as f32 * side, top];
            cells.append(rectangle(corner, [side, pitch], if *is_set { SET } else { CLEAR }));
            if *is_marked {
                marks.append(
                    rectangle(corner, [side, pitch], "none")
                        .set("stroke", MARK)
                        .set("stroke-width", 2),
                );
            }
            if !label.is_empty() {
                marks.append(
                    text(label, [corner[0] + side / 2.0, baseline], 12.0)
                        .set("text-anchor", "middle"),
                );
            }
        }
    }
    group.append(cells);
    if !outline.is_empty() {
        let points: Vec<_> =
            outline.iter().map(|[x, y]| format!("{:.1},{:.1}", x * side, y * side)).collect();
        let polygon = Polygon::new().set("points", points.join(" ")).set("fill", "none");
        // An inner viewport cuts off what lies outside the cells.
        let viewport = SVG::new()
            .set("x", left)
            .set("y", HEADING_HEIGHT)
            .set("width", width)
            .set("height", height);
        group.append(viewport.add(polygon.set("stroke", INK).set("stroke-width", 1.5)));
    }
    group.append(marks);
    height + 8.0
}

fn rectangle([x, y]: [f32; 2], [width, height]: [f32; 2], fill: &str) -> Rectangle {
    Rectangle::new()
        .set("x", x)
        .set("y", y)
        .set("width", width)
        .set("height", height)
        .set("fill", fill)
}

fn text(content: &str, [x, y]: [f32; 2], size: f32) -> Text {
    Text::new(content).set("x", x).set("y", y).set("font-size", size).set("fill", INK)
}
