//! Rewrites an ECMA-262 pattern, as read with the `u` flag, in Rust's syntax.

use std::fmt::Write;

const WORD: &str = "0-9A-Za-z_";
const SPACE: &str = r"\t-\r \xA0\u1680\u2000-\u200A\u2028\u2029\u202F\u205F\u3000\uFEFF";
const ANYTHING: &str = r"[\x00-\x{10FFFF}]";
const NOTHING: &str = r"[^\x00-\x{10FFFF}]";
const SURROGATES: std::ops::RangeInclusive<u32> = 0xD800..=0xDFFF;

/// The pattern for Rust, and whether it needs a backtracking engine. `is_tolerant` takes a stray
/// brace or an unknown escape as itself, as browsers do.
pub(crate) fn translate(source: &str, is_tolerant: bool) -> Option<(String, bool)> {
    let run = |backtracks: bool| {
        let mut translator = Translator {
            rest: source,
            out: String::new(),
            is_tolerant,
            backtracks,
            groups: 0,
            names: Vec::new(),
        };
        while let Some(c) = translator.next() {
            translator.term(c)?;
        }
        Some((translator.out, translator.backtracks))
    };
    // The two engines spell an ASCII `\b` differently, and only the end shows which it is for.
    let (pattern, backtracks) = run(false)?;
    if backtracks { run(true) } else { Some((pattern, false)) }
}

enum Atom {
    Char(u32),
    /// A whole class, in Rust's syntax.
    Class(String),
}

struct Translator<'a> {
    rest: &'a str,
    out: String,
    is_tolerant: bool,
    backtracks: bool,
    /// How many groups have opened, and the number of each named one.
    groups: usize,
    names: Vec<(&'a str, usize)>,
}

impl<'a> Translator<'a> {
    fn next(&mut self) -> Option<char> {
        let mut chars = self.rest.chars();
        let c = chars.next()?;
        self.rest = chars.as_str();
        Some(c)
    }

    fn eat(&mut self, prefix: &str) -> bool {
        let Some(rest) = self.rest.strip_prefix(prefix) else { return false };
        self.rest = rest;
        true
    }

    fn eat_any(&mut self, prefixes: &[&'static str]) -> Option<&'static str> {
        let prefix = *prefixes.iter().find(|prefix| self.rest.starts_with(**prefix))?;
        self.rest = &self.rest[prefix.len()..];
        Some(prefix)
    }

    fn until(&mut self, closer: char) -> Option<&'a str> {
        let (inner, rest) = self.rest.split_once(closer)?;
        self.rest = rest;
        Some(inner)
    }

    fn term(&mut self, c: char) -> Option<()> {
        match c {
            '^' | '$' | '|' | ')' | '*' | '+' | '?' => self.out.push(c),
            '.' => self.out.push_str(r"[^\n\r\u2028\u2029]"),
            '(' => self.group()?,
            '[' => self.class()?,
            '{' if self.starts_count() => {
                let count = self.until('}')?;
                write!(self.out, "{{{count}}}").ok()?;
            }
            '{' | '}' | ']' if !self.is_tolerant => return None,
            '\\' => self.escaped_term()?,
            _ => self.push(Atom::Char(c.into())),
        }
        Some(())
    }

    fn starts_count(&self) -> bool {
        let count = self.rest.split_once('}').map_or("", |(count, _)| count);
        let (min, max) = count.split_once(',').unwrap_or((count, ""));
        !min.is_empty() && min.bytes().chain(max.bytes()).all(|byte| byte.is_ascii_digit())
    }

    fn group(&mut self) -> Option<()> {
        self.out.push('(');
        if let Some(kind) = self.eat_any(&["?=", "?!", "?<=", "?<!", "?:"]) {
            self.backtracks |= kind != "?:";
            self.out.push_str(kind);
        } else if self.eat("?<") {
            let name = self.until('>')?;
            // A named group has a number too, which the backtracking engine would not mix with it.
            self.names.push((name, self.groups + 1));
            self.groups += 1;
        } else if self.rest.starts_with('?') {
            return None;
        } else {
            self.groups += 1;
        }
        Some(())
    }

    fn escaped_term(&mut self) -> Option<()> {
        let digits = self.rest.bytes().take_while(u8::is_ascii_digit).count();
        if let Some(mark) = self.eat_any(&["b", "B"]) {
            if !self.backtracks {
                return write!(self.out, r"(?-u:\{mark})").ok();
            }
            let (same, other) = if mark == "b" { ('!', '=') } else { ('=', '!') };
            write!(self.out, "(?:(?<=[{WORD}])(?{same}[{WORD}])|(?<![{WORD}])(?{other}[{WORD}]))")
                .ok()
        } else if digits > 0 && !self.rest.starts_with('0') {
            let (group, rest) = self.rest.split_at(digits);
            self.rest = rest;
            self.refer_back(group.parse().ok()?)
        } else if self.eat("k<") {
            let name = self.until('>')?;
            self.refer_back(self.names.iter().find(|known| known.0 == name)?.1)
        } else {
            let atom = self.escape()?;
            self.push(atom);
            Some(())
        }
    }

    fn refer_back(&mut self, group: usize) -> Option<()> {
        self.backtracks = true;
        write!(self.out, r"(?:\{group})").ok()
    }

    /// What follows a backslash, inside a class or out.
    fn escape(&mut self) -> Option<Atom> {
        let c = self.next()?;
        let class = |body: &str| {
            Some(Atom::Class(format!("[{}{body}]", if c.is_uppercase() { "^" } else { "" })))
        };
        Some(Atom::Char(match c {
            'd' | 'D' => return class("0-9"),
            'w' | 'W' => return class(WORD),
            's' | 'S' => return class(SPACE),
            'p' | 'P' if self.eat("{") => {
                return Some(Atom::Class(format!(r"\{c}{{{}}}", self.until('}')?)));
            }
            'b' => 0x08,
            't' => 0x09,
            'n' => 0x0A,
            'v' => 0x0B,
            'f' => 0x0C,
            'r' => 0x0D,
            '0' => 0,
            'c' => u32::from(self.next().filter(char::is_ascii_alphabetic)?) % 32,
            'x' => self.hex(2)?,
            'u' => self.unicode()?,
            _ if c.is_ascii_alphanumeric() && !self.is_tolerant => return None,
            _ => c.into(),
        }))
    }

    fn hex(&mut self, len: usize) -> Option<u32> {
        let (digits, rest) = self.rest.split_at_checked(len)?;
        self.rest = rest;
        u32::from_str_radix(digits, 16).ok()
    }

    fn unicode(&mut self) -> Option<u32> {
        if self.eat("{") {
            return u32::from_str_radix(self.until('}')?, 16).ok();
        }
        let first = self.hex(4)?;
        // A surrogate pair is one character.
        if (0xD800..0xDC00).contains(&first)
            && let Some(escaped) = self.rest.strip_prefix(r"\u")
            && let Some((digits, rest)) = escaped.split_at_checked(4)
            && let Ok(low @ 0xDC00..0xE000) = u32::from_str_radix(digits, 16)
        {
            self.rest = rest;
            return Some(0x10000 + ((first - 0xD800) << 10) + (low - 0xDC00));
        }
        Some(first)
    }

    fn push(&mut self, atom: Atom) {
        match atom {
            // A `str` cannot hold a lone surrogate.
            Atom::Char(c) if SURROGATES.contains(&c) => self.out.push_str(NOTHING),
            Atom::Char(c) => _ = write!(self.out, r"\x{{{c:X}}}"),
            Atom::Class(class) => self.out.push_str(&class),
        }
    }

    fn class(&mut self) -> Option<()> {
        let is_negated = self.eat("^");
        if self.eat("]") {
            self.out.push_str(if is_negated { ANYTHING } else { NOTHING });
            return Some(());
        }
        self.out.push_str(if is_negated { "[^" } else { "[" });
        while !self.eat("]") {
            let first = self.class_atom()?;
            let is_range = matches!(first, Atom::Char(_))
                && self.rest.starts_with('-')
                && !self.rest.starts_with("-]");
            if !is_range {
                self.push(first);
                continue;
            }
            self.eat("-");
            match (first, self.class_atom()?) {
                (Atom::Char(low), Atom::Char(high)) if low > high => return None,
                (Atom::Char(low), Atom::Char(high)) => {
                    let low = if SURROGATES.contains(&low) { 0xE000 } else { low };
                    let high = if SURROGATES.contains(&high) { 0xD7FF } else { high };
                    self.push(Atom::Class(if low <= high {
                        format!(r"\x{{{low:X}}}-\x{{{high:X}}}")
                    } else {
                        NOTHING.to_owned()
                    }));
                }
                (first, second) => {
                    self.push(first);
                    self.push(Atom::Char('-'.into()));
                    self.push(second);
                }
            }
        }
        self.out.push(']');
        Some(())
    }

    fn class_atom(&mut self) -> Option<Atom> {
        match self.next()? {
            '\\' => self.escape(),
            c => Some(Atom::Char(c.into())),
        }
    }
}
