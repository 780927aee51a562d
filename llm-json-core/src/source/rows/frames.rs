//! What lines without cells look like: the figures around their words.

use super::layout::Likeness;
use crate::base::table::HashSet;
use crate::base::text::lowercase_words;
use crate::source::structure::Line;

const MAX_FRAMES: usize = 32;

/// The frames of the lines that items came from.
pub(super) struct Frames {
    frames: Vec<Frame>,
    /// The words that they all have, if they are sentences.
    template: Option<HashSet<String>>,
}

/// The kinds of the figures before a line's first word and after its last.
#[derive(Default, PartialEq, Eq)]
struct Frame {
    leading: Vec<Figure>,
    trailing: Vec<Figure>,
    has_words: bool,
    has_inner_figure: bool,
    /// A full stop or a colon at its end.
    stop: Option<char>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Figure {
    Whole,
    Decimal,
    /// A date, a time or a range.
    Joined,
}

impl Frames {
    pub(super) fn of<'a>(claimed: impl Iterator<Item = &'a Line<'a>> + Clone) -> Self {
        let mut frames = Vec::new();
        for frame in claimed.clone().map(Frame::of) {
            if frames.len() < MAX_FRAMES && !frames.contains(&frame) {
                frames.push(frame);
            }
        }
        let mut template = None;
        if frames.iter().all(|frame| frame.stop == Some('.')) {
            template = claimed.map(wording).reduce(|shared, own| &shared & &own);
        }
        Self { frames, template }
    }

    /// How many figures each of them has at least.
    pub(super) fn figures(&self) -> usize {
        self.frames.iter().map(Frame::figures).min().unwrap_or(0)
    }

    pub(super) fn likeness(&self, line: &Line<'_>) -> Likeness {
        let own = Frame::of(line);
        if let Some(template) = &self.template
            && 2 * template.intersection(&wording(line)).count() <= template.len()
        {
            return Likeness::Unlike;
        }
        // In a wide table, any cell may be empty or have no decimals.
        let are_many = |own: &[Figure], theirs: &[Figure]| own.len().min(theirs.len()) >= 4;
        let fits = |frame: &Frame| {
            frame.outer_figures() > 0
                && (frame.has_words, frame.stop) == (own.has_words, own.stop)
                && (own.has_inner_figure || !frame.has_inner_figure || frame.outer_figures() >= 2)
                && (own.leading.starts_with(&frame.leading)
                    || are_many(&own.leading, &frame.leading))
                && (own.trailing.ends_with(&frame.trailing)
                    || are_many(&own.trailing, &frame.trailing))
        };
        // A row may lack one figure, or have a number for its name.
        let figures = count_figures(line);
        let nearly_fits = |frame: &Frame| {
            frame.outer_figures() > 0
                && frame.stop == own.stop
                && figures + 1 >= frame.outer_figures()
                && (own.outer_figures() > 0 || line.cells.len() >= 2)
        };
        if !own.has_words && own.figures() == 0 {
            Likeness::Unlike
        } else if self.frames.contains(&own) || self.frames.iter().any(fits) {
            Likeness::Full
        } else if self.frames.iter().any(nearly_fits) {
            Likeness::Partial
        } else {
            Likeness::Unlike
        }
    }
}

impl Frame {
    fn of(line: &Line<'_>) -> Self {
        let stop = line.visible.chars().next_back().filter(|c| ".:".contains(*c));
        let mut frame = Self { stop, ..Self::default() };
        for token in tokens(line) {
            if let Some(figure) = figure(token) {
                let side = if frame.has_words { &mut frame.trailing } else { &mut frame.leading };
                side.push(figure);
            } else if token.contains(char::is_alphabetic) {
                frame.has_inner_figure |= !frame.trailing.is_empty();
                frame.trailing.clear();
                frame.has_words = true;
            }
        }
        frame
    }

    fn outer_figures(&self) -> usize {
        self.leading.len() + self.trailing.len()
    }

    fn figures(&self) -> usize {
        self.outer_figures() + usize::from(self.has_inner_figure)
    }
}

/// The kind of figure that `token` is, with any sign, currency symbol or unit.
fn figure(token: &str) -> Option<Figure> {
    let token = token.trim_matches(|c: char| !c.is_alphanumeric());
    if !token.starts_with(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let last_group = token.rsplit_once(['.', ',']).map(|(_, digits)| digits.len());
    Some(if token.contains(['/', ':', '-']) || token.matches('.').count() == 2 {
        Figure::Joined
    } else if last_group.is_some_and(|digits| digits != 3) {
        Figure::Decimal
    } else {
        Figure::Whole
    })
}

pub(super) fn count_figures(line: &Line<'_>) -> usize {
    tokens(line).filter_map(figure).count()
}

fn tokens<'a>(line: &Line<'a>) -> impl Iterator<Item = &'a str> {
    line.visible.split(|c: char| c.is_whitespace() || "|，、：".contains(c))
}

fn wording(line: &Line<'_>) -> HashSet<String> {
    lowercase_words(line.visible).filter(|word| word.starts_with(char::is_alphabetic)).collect()
}
