//! An explanation in steps, each with a diagram of cells. It prints as text, or as a slide.

use std::fmt;

use crate::figure::Figure;

pub struct Story {
    pub title: String,
    pub steps: Vec<Step>,
}

pub struct Step {
    pub heading: String,
    pub diagram: Diagram,
    pub lines: Vec<String>,
    /// A step that has one is only on the slide.
    pub(crate) figure: Option<Figure>,
}

#[derive(Default)]
pub struct Diagram {
    /// Each has a caption, which may be empty.
    pub rows: Vec<(String, Vec<Cell>)>,
    /// A polygon over the cells, measured in cells from their top left corner.
    pub outline: Vec<[f32; 2]>,
}

#[derive(Clone, Default)]
pub struct Cell {
    pub is_set: bool,
    /// Whether it is the one that the story is about.
    pub is_marked: bool,
    pub label: String,
}

impl Story {
    pub fn new(title: impl Into<String>) -> Self {
        Self { title: title.into(), steps: Vec::new() }
    }

    pub fn add(
        &mut self,
        heading: &str,
        diagram: Diagram,
        lines: impl IntoIterator<Item = String>,
    ) {
        let heading = format!("{}. {heading}", self.told().count() + 1);
        self.steps.push(Step {
            heading,
            diagram,
            lines: lines.into_iter().collect(),
            figure: None,
        });
    }

    pub(crate) fn illustrate(&mut self, heading: &str, figure: Figure, caption: String) {
        self.steps.push(Step {
            heading: heading.into(),
            diagram: Diagram::default(),
            lines: vec![caption],
            figure: Some(figure),
        });
    }

    fn told(&self) -> impl Iterator<Item = &Step> {
        self.steps.iter().filter(|step| step.figure.is_none())
    }
}

impl Diagram {
    pub fn grid(
        [width, height]: [u32; 2],
        marked: [u32; 2],
        is_set: impl Fn(u32, u32) -> bool,
    ) -> Self {
        let cell =
            |x, y| Cell { is_set: is_set(x, y), is_marked: [x, y] == marked, ..Cell::default() };
        let row = |y| (String::new(), (0..width).map(|x| cell(x, y)).collect());
        Self { rows: (0..height).map(row).collect(), outline: Vec::new() }
    }

    /// A row of 32 bits for each word, with bit 0 on the left.
    pub fn masks(words: &[(impl ToString, u32)], marked: u32) -> Self {
        let cell = |word: u32, bit| Cell {
            is_set: word >> bit & 1 != 0,
            is_marked: bit == marked,
            ..Cell::default()
        };
        let rows = words.iter().map(|(caption, word)| {
            (caption.to_string(), (0..32).map(|bit| cell(*word, bit)).collect())
        });
        Self { rows: rows.collect(), outline: Vec::new() }
    }

    /// How `lane` finds its place among the lanes of `mask`, and that place.
    pub fn ranking(caption: &str, mask: u32, lane: u32) -> (Self, u32) {
        let below = (1 << lane) - 1;
        let rows = [(caption, mask), ("lanemask_lt", below), ("both", mask & below)];
        (Self::masks(&rows, lane), (mask & below).count_ones())
    }
}

impl fmt::Display for Story {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.title)?;
        for Step { heading, diagram, lines, .. } in self.told() {
            write!(f, "\n\n{heading}{diagram}")?;
            let options =
                textwrap::Options::new(100).initial_indent("   ").subsequent_indent("     ");
            lines.iter().try_for_each(|line| write!(f, "\n{}", textwrap::fill(line, &options)))?;
        }
        Ok(())
    }
}

impl fmt::Display for Diagram {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let captions = self.rows.iter().map(|(caption, _)| caption.len()).max().unwrap_or(0);
        let cells = self.rows.iter().flat_map(|(_, cells)| cells);
        let labels = cells.map(|cell| cell.label.len()).max().unwrap_or(0);
        for (caption, cells) in &self.rows {
            let text = |cell: &Cell| {
                let sign = match (cell.is_set, cell.is_marked) {
                    (true, true) => '@',
                    (false, true) => 'o',
                    (true, false) => '#',
                    (false, false) => '.',
                };
                format!(" {sign}{:<labels$}", cell.label)
            };
            write!(
                f,
                "\n   {caption:>captions$}{}",
                String::from_iter(cells.iter().map(text)).trim_end()
            )?;
        }
        Ok(())
    }
}
