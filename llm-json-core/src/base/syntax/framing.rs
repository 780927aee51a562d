//! The marks that models write around an answer: reasoning and the ends of turns.

use super::Scan;
use super::source::Source;

/// No tag is longer, so that looking for one costs constant time.
const MAX_TAG_BYTES: usize = 128;

/// A tag with one of these in its name marks reasoning, whether or not [`MARKS`] has it.
pub(super) const REASONING_WORDS: [&str; 3] = ["think", "thought", "reason"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Framing {
    /// It opens reasoning of this name.
    Opens(&'static str),
    /// It closes reasoning of this name. With none open, the template opened it in the prompt.
    Closes(&'static str),
    /// It closes reasoning of this name if that is open, and is otherwise only a tag.
    Ends(&'static str),
    /// Any other tag or special token.
    Tag,
}

use Framing::{Closes, Ends, Opens, Tag};

/// These two are marks only on a line of their own.
pub(crate) const THINKING: &str = "Thinking...";
const DONE_THINKING: &str = "...done thinking.";

/// Each mark, in any letter case, with its meaning and the models that write it.
const MARKS: &[(&str, Framing, &str)] = &[
    ("<think>", Opens("think"), "DeepSeek, Qwen, GLM"),
    ("</think>", Closes("think"), "DeepSeek, Qwen, GLM"),
    ("[think]", Opens("think"), "Mistral"),
    ("[/think]", Closes("think"), "Mistral"),
    ("◁think▷", Opens("think"), "Kimi"),
    ("◁/think▷", Closes("think"), "Kimi"),
    ("<|channel>thought", Opens("channel"), "Gemma"),
    ("<channel|>", Closes("channel"), "Gemma"),
    ("<|channel|>analysis", Opens("analysis channel"), "gpt-oss"),
    ("<|channel|>final", Closes("analysis channel"), "gpt-oss"),
    ("<|end|>", Ends("analysis channel"), "gpt-oss; the end of a turn for Phi"),
    ("assistantfinal", Closes("analysis channel"), "gpt-oss, with its special tokens stripped"),
    ("assistantcommentary", Closes("analysis channel"), "gpt-oss, likewise"),
    ("assistant to=", Ends("analysis channel"), "gpt-oss, likewise"),
    ("assistantanalysis to=", Ends("analysis channel"), "gpt-oss, likewise"),
    ("assistantanalysis", Opens("analysis channel"), "gpt-oss, likewise"),
    (THINKING, Opens("ollama"), "any, through Ollama's command line"),
    (DONE_THINKING, Closes("ollama"), "any, likewise"),
    ("<|inner_prefix|>", Opens("inner"), "Apertus"),
    ("<|inner_suffix|>", Closes("inner"), "Apertus"),
    ("[begin final response]", Closes("steps"), "Apriel"),
    ("[end final response]", Tag, "Apriel"),
    ("<reflection>", Opens("reflection"), "any, when prompted"),
    ("</reflection>", Closes("reflection"), "any, when prompted"),
    ("<analysis>", Opens("analysis"), "any, when prompted"),
    ("</analysis>", Closes("analysis"), "any, when prompted"),
    ("<scratchpad>", Opens("scratchpad"), "any, when prompted"),
    ("</scratchpad>", Closes("scratchpad"), "any, when prompted"),
    ("[tool_calls]", Tag, "Mistral"),
    ("[args]", Tag, "Mistral"),
    ("[call_id]", Tag, "Mistral"),
    ("[inst]", Tag, "Mistral"),
    ("[/inst]", Tag, "Mistral"),
    ("[end of text]", Tag, "llama.cpp"),
];

/// Whether `bytes` may start with a mark. 0xE2 starts `◁`.
#[inline]
pub(super) fn may_start_mark(bytes: &[u8]) -> bool {
    let may_start = |mark: &str| std::iter::zip(bytes, mark.as_bytes()).all(|(a, b)| a == b);
    match bytes {
        [b'<' | b'[' | 0xE2, ..] => true,
        [b'a', ..] => may_start("assistant"),
        [b'T', ..] => may_start(THINKING),
        [b'.', ..] => may_start(DONE_THINKING),
        _ => false,
    }
}

/// The mark that `text` starts with, and its length.
pub(crate) fn framing(text: &str) -> Option<(Framing, usize)> {
    Source::new(text, true).framing(0).ok().flatten()
}

impl Source<'_> {
    /// The mark at `at`, and where it ends.
    pub(super) fn framing(self, at: usize) -> Scan<Option<(Framing, usize)>> {
        let rest = &self.bytes()[at..];
        // Most brackets start a list.
        if !may_start_mark(rest)
            || matches!(rest, [b'[', b'{' | b'"' | b'0'..=b'9' | b'\n' | b']', ..])
        {
            return Ok(None);
        }
        for &(mark, meaning, _) in MARKS {
            if mark.as_bytes()[0] != rest[0] {
                continue;
            }
            let end = at + mark.len();
            let needs_line = matches!(mark, THINKING | DONE_THINKING);
            if self.has(at, mark)? && (!needs_line || self.is_whole_line(at, end)?) {
                return Ok(Some((meaning, end)));
            }
        }
        // DSPy's section markers, as in `[[ ## answer ## ]]`.
        let (inner, closer) = match rest[0] {
            b'<' => (at + 1, ">"),
            b'[' if self.has(at, "[[ ## ")? => (at + 6, "]]"),
            b'[' => (at + 1, "]"),
            _ => return Ok(None),
        };
        let end = self.skip_at_most(MAX_TAG_BYTES, inner, |byte| !b"<>[]{}\n".contains(&byte))?;
        let Some(name) = self.text.get(inner..end) else { return Ok(None) };
        let meaning = match closer {
            _ if !self.has(end, closer)? => None,
            ">" => tag(name),
            "]]" => Some(Tag),
            // `[THOUGHT]` is a mark, but `[reason]` may be a list.
            _ => tag(name).filter(|&meaning| meaning != Tag && !name.contains(char::is_lowercase)),
        };
        Ok(meaning.map(|meaning| (meaning, end + closer.len())))
    }

    fn is_whole_line(self, start: usize, end: usize) -> Scan<bool> {
        let starts_line = start == 0 || self.bytes()[start - 1] == b'\n';
        Ok(starts_line && matches!(self.byte(end)?, None | Some(b'\n' | b'\r')))
    }
}

/// What a tag that is not in the table means, by the text between its brackets.
fn tag(inner: &str) -> Option<Framing> {
    let (name, attributes) = inner.split_once(' ').unwrap_or((inner, "="));
    let name = name.trim_matches(['|', '｜']);
    let is_name = name.trim_start_matches('/').starts_with(char::is_alphabetic)
        && name.chars().all(|c| c.is_alphanumeric() || "/_-:.=▁".contains(c));
    if !is_name || !attributes.contains('=') && attributes != "/" {
        return None;
    }
    // In `<function=think_twice>`, the name is `function`.
    let name = name.split('=').next().unwrap_or(name).to_lowercase();
    let Some(&word) = REASONING_WORDS.iter().find(|word| name.contains(**word)) else {
        return Some(Tag);
    };
    if inner.ends_with('/') {
        return Some(Tag);
    }
    let closes = name.starts_with('/')
        || inner.ends_with('|') && !inner.starts_with('|')
        || name
            .split(['_', '-', '▁', ':'])
            .any(|part| part.starts_with("end") || matches!(part, "stop" | "close"));
    Some(if closes { Closes(word) } else { Opens(word) })
}
