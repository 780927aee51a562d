//! What lines without cells look like: the figures around their words.

use super::layout::Likeness;
use crate::base::table::HashSet;
use crate::base::text::{lowercase_words, starts_with_digit};
use crate::source::structure::{Line, Text, bare};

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
    pub(super) fn of(claimed: &[usize], text: &Text<'_>) -> Self {
        let mut frames = Vec::new();
        for &line in claimed {
            let frame = Frame::of(&text.lines[line]);
            if frames.len() < MAX_FRAMES && !frames.contains(&frame) {
                frames.push(frame);
            }
        }
        let mut template = None;
        if frames.iter().all(|frame| frame.stop == Some('.')) {
            for &line in claimed {
                template = Some(wording(&text.lines[line], template.as_ref()));
            }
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
            && 2 * wording(line, Some(template)).len() <= template.len()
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
    let token = bare(token);
    if !starts_with_digit(token) {
        return None;
    }
    Some(if token.contains(['/', ':', '-']) || token.matches('.').count() == 2 {
        Figure::Joined
    } else if token.rsplit_once(['.', ',']).is_some_and(|(_, digits)| digits.len() != 3) {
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

/// The words of `line`, or only those that are `among` some others.
fn wording(line: &Line<'_>, among: Option<&HashSet<String>>) -> HashSet<String> {
    let mut wording = HashSet::default();
    for word in lowercase_words(line.visible) {
        if word.starts_with(char::is_alphabetic) && among.is_none_or(|among| among.contains(&word))
        {
            wording.insert(word);
        }
    }
    wording
}
