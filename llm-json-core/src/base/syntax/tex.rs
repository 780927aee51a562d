//! TeX commands that start like a JSON escape, and the math that they stand in.

use crate::base::text::run_end;
use std::ops::Range;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Command {
    /// It could be nothing else: no text has a tab before `imes`.
    Unmistakable,
    /// Text can spell it too, as a line that starts with `mid` spells `\nmid`.
    Mistakable,
}

/// The letters after the backslash that `text` starts with, and what follows them.
pub(super) fn word(text: &str) -> (&str, &str) {
    let rest = &text[1..];
    rest.split_at(run_end(rest.as_bytes(), 0, u8::is_ascii_alphabetic))
}

/// Whether `text` starts as a command with an argument does, such as a macro's `\norm{`.
pub(super) fn takes_argument(text: &str) -> bool {
    let (name, rest) = word(text);
    name.len() > 2 && rest.starts_with('{')
}

/// The command that `text` starts with, if its letters spell a whole one.
pub(super) fn command(text: &str) -> Option<Command> {
    let (name, rest) = word(text);
    match name {
        "backslash" | "bar" | "because" | "begin" | "beta" | "bf" | "big" | "bigcap" | "bigcup"
        | "bigl" | "bigr" | "binom" | "bmod" | "boldsymbol" | "bot" | "boxed" | "bullet"
        | "fbox" | "flat" | "footnote" | "footnotesize" | "forall" | "frac" | "frown" | "nabla"
        | "natural" | "nearrow" | "newcommand" | "newline" | "newpage" | "noindent"
        | "nolimits" | "nonumber" | "normalsize" | "notin" | "nwarrow" | "rangle" | "rbrace"
        | "rbrack" | "rceil" | "renewcommand" | "rfloor" | "rho" | "right" | "rightarrow"
        | "rightharpoonup" | "rightleftarrows" | "rightleftharpoons" | "rtimes" | "rvert"
        | "textbf" | "textcolor" | "textdegree" | "textit" | "textnormal" | "textrm" | "textsc"
        | "textsf" | "textstyle" | "texttt" | "therefore" | "theta" | "thickapprox" | "tilde"
        | "times" | "triangle" | "triangledown" | "triangleleft" | "triangleq"
        | "triangleright" => Some(Command::Unmistakable),
        "not" | "ref" | "rule" | "tag" | "tan" | "tbinom" | "text" | "tfrac"
            if rest.starts_with('{') =>
        {
            Some(Command::Unmistakable)
        }
        "ncong" | "ne" | "neg" | "neq" | "nexists" | "ngeq" | "ngeqslant" | "ngtr" | "ni"
        | "nleftarrow" | "nleq" | "nleqslant" | "nless" | "nmid" | "not" | "nparallel"
        | "nprec" | "nrightarrow" | "nsim" | "nsubset" | "nsubseteq" | "nsucc" | "nsupseteq"
        | "nu" | "ref" | "rm" | "rule" | "tag" | "tan" | "tanh" | "tau" | "tfrac" | "text"
        | "tiny" | "to" | "top" | "tt" => Some(Command::Mistakable),
        _ => None,
    }
}

/// The stretches of `raw` between `$…$`, `$$…$$`, `\(…\)` or `\[…\]`, in order.
pub(super) fn math(raw: &str) -> Vec<Range<usize>> {
    let bytes = raw.as_bytes();
    let mut spans = Vec::new();
    let mut at = 0;
    let mut open: Option<(u8, usize)> = None;
    while at < bytes.len() {
        let after_backslash = at > 0 && bytes[at - 1] == b'\\';
        let mut end = at + 1;
        match (bytes[at], open) {
            (b'$', _) if !after_backslash => {
                end += usize::from(bytes.get(end) == Some(&b'$'));
                // In `$5 or $6` and `$HOME:$PATH`, the second sign closes nothing.
                let starts_name = |next: &u8| next.is_ascii_alphanumeric() || b"{(_".contains(next);
                let closes = !bytes.get(end).is_some_and(starts_name);
                match open {
                    Some((b'$', start)) if closes => {
                        spans.push(start..at);
                        open = None;
                    }
                    None | Some((b'$', _)) => open = Some((b'$', end)),
                    Some(_) => {}
                }
            }
            (opener @ (b'(' | b'['), _) if after_backslash => open = Some((opener, end)),
            (b')', Some((b'(', start))) | (b']', Some((b'[', start))) if after_backslash => {
                spans.push(start..at);
                open = None;
            }
            _ => {}
        }
        at = end;
    }
    spans
}
