//! Whether a place among a reply's words is at top level, or in code, a quotation or a comment.
//!
//! A quote or a backtick that is never closed lasts to the end of its paragraph. A call there is
//! queried, which costs less than running an example.

use super::scan;
use crate::base::syntax::is_space;
use crate::base::text::is_any_of;

/// What opens and closes a stretch that only shows or remarks.
const ASIDES: &[(&str, &str)] =
    &[("<!--", "-->"), ("<![CDATA[", "]]>"), ("/*", "*/"), ("\"\"\"", "\"\"\""), ("'''", "'''")];

/// The elements that hold nothing, or the model's own answer. Any other may hold an example or a
/// document.
const OPEN_ELEMENTS: &[&str] = &["br", "hr", "img", "answer", "final", "final_answer", "response"];

#[derive(Default)]
pub(super) struct Context<'a> {
    /// The marks of the open fence, and whether that opened on this line.
    fence: Option<(&'a str, bool)>,
    /// The backticks of open inline code.
    backticks: Option<&'a str>,
    /// The closer of an open quotation.
    quote: Option<char>,
    /// Whether this paragraph is quoted with `>`, or indented as code.
    is_set_off: bool,
    aside_end: usize,
    /// The name of the outermost element that is open.
    element: Option<&'a str>,
    pub(super) has_words: bool,
    pub(super) line_has_words: bool,
    /// Whether the last line had none.
    is_new_paragraph: bool,
}

impl<'a> Context<'a> {
    pub(super) fn is_in_fence(&self) -> bool {
        self.fence.is_some()
    }

    pub(super) fn is_in_code(&self) -> bool {
        self.fence.is_some() || self.backticks.is_some()
    }

    pub(super) fn is_in_aside(&self, at: usize) -> bool {
        at < self.aside_end
    }

    pub(super) fn is_in_element(&self) -> bool {
        self.element.is_some()
    }

    /// Whether `at` is in code, a quotation or a comment.
    pub(super) fn is_shown(&self, text: &str, at: usize) -> bool {
        let is_quoted = self.quote.is_some() || self.is_set_off;
        self.is_in_code() || self.is_in_aside(at) || is_quoted || self.is_indented(text, at)
    }

    /// Takes all up to `end` for an aside.
    pub(super) fn set_aside(&mut self, end: usize) {
        self.aside_end = self.aside_end.max(end);
    }

    /// Takes all from `at` to `closer` for an aside.
    fn set_aside_to(&mut self, text: &str, at: usize, closer: &str) {
        self.set_aside(text[at..].find(closer).map_or(text.len(), |len| at + len + closer.len()));
    }

    fn is_indented(&self, text: &str, at: usize) -> bool {
        self.has_words
            && self.is_new_paragraph
            && !self.line_has_words
            && (text[..at].ends_with("    ") || text[..at].ends_with('\t'))
    }

    /// Takes in the word, the run of backticks or the character at `at`, and gives where it ends.
    pub(super) fn pass(&mut self, text: &'a str, at: usize) -> usize {
        let rest = &text[at..];
        let Some(c) = rest.chars().next() else { return at };
        if c == '\n' {
            self.end_line();
        }
        if is_space(c) {
            return at + c.len_utf8();
        }
        let end = match c {
            '`' | '~' => text.len() - rest.trim_start_matches(c).len(),
            '\\' if rest.starts_with("\\\"") || rest.starts_with("\\\\") => at + 2,
            _ => scan::name_end(text, at).max(at + c.len_utf8()),
        };
        if let Some((marks, is_on_this_line)) = self.fence {
            let ends_line = || {
                let after = scan::line_after(text, end);
                after.is_empty() || after.starts_with('<')
            };
            if rest.starts_with(marks) && (is_on_this_line || ends_line()) {
                self.fence = None;
            }
        } else if let Some(marks) = self.backticks {
            if text[at..end] == *marks {
                self.backticks = None;
            }
        } else if !self.is_in_aside(at) {
            self.open(text, at, end, c);
        }
        self.has_words = true;
        self.line_has_words = true;
        end
    }

    fn end_line(&mut self) {
        if let Some((_, is_on_this_line)) = &mut self.fence {
            *is_on_this_line = false;
        }
        self.is_new_paragraph = !self.line_has_words;
        self.line_has_words = false;
        if self.is_new_paragraph {
            self.backticks = None;
            self.quote = None;
            self.is_set_off = false;
        }
    }

    fn open(&mut self, text: &'a str, at: usize, end: usize, c: char) {
        let rest = &text[at..];
        let starts_line = !self.line_has_words;
        let follows_word = text[..at].ends_with(|c: char| c.is_ascii_alphanumeric());
        self.is_set_off |= starts_line && c == '>' || self.is_indented(text, at);
        // `src/*` is a path, and `C#` a name.
        let follows_space = starts_line || text[..at].ends_with(is_space);
        if (follows_space || c != '/')
            && let Some((opener, closer)) = ASIDES.iter().find(|aside| rest.starts_with(aside.0))
        {
            return self.set_aside_to(text, at + opener.len(), closer);
        }
        match c {
            '`' | '~' if end - at >= 3 => self.fence = Some((&text[at..end], true)),
            '`' => self.backticks = Some(&text[at..end]),
            '#' | '/'
                if starts_line && scan::starts_comment(rest)
                    || follows_space && (rest.starts_with("# ") || rest.starts_with("// ")) =>
            {
                self.set_aside_to(text, at, "\n")
            }
            '<' => self.tag(text, at, follows_word),
            // The apostrophe of `it's` closes nothing.
            '\'' | '’' if follows_word && text[end..].starts_with(char::is_alphabetic) => {}
            _ if self.quote == Some(c) => self.quote = None,
            _ if self.quote.is_some() => {}
            // `27"` is a size.
            '"' if !follows_word => self.quote = Some('"'),
            '\'' if !follows_word && text[end..].starts_with(['<', '[']) => self.quote = Some('\''),
            '\'' if follows_space && text[end..].starts_with(char::is_alphabetic) => {
                self.quote = Some('\'');
            }
            '“' => self.quote = Some('”'),
            '‘' => self.quote = Some('’'),
            '«' => self.quote = Some('»'),
            '「' => self.quote = Some('」'),
            _ => {}
        }
    }

    fn tag(&mut self, text: &'a str, at: usize, follows_word: bool) {
        let start = scan::skip_one(text, at + 1, &['/']);
        let name = scan::name(text, start);
        let Some((rest, after)) = scan::after(text, start + name.len()).split_once('>') else {
            return;
        };
        if start > at + 1 {
            self.element.take_if(|open| *open == name);
            return;
        }
        let is_tag = name.starts_with(char::is_alphabetic)
            && (rest.is_empty()
                || rest.starts_with(' ') && rest.contains('=') && !rest.ends_with('/'));
        // `Vec<Order>` and `the <b> tag` open nothing.
        let has_content = after.starts_with(|c: char| c.is_alphanumeric() || "<[".contains(c))
            || !self.line_has_words && after.trim_start_matches(' ').starts_with(['\r', '\n', '{']);
        if is_tag && has_content && !follows_word && !is_any_of(name, OPEN_ELEMENTS) {
            self.element.get_or_insert(name);
        }
    }
}
