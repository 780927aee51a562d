//! Tags, comments and entities.

use super::markup::Markup;
use super::plain::{Cut, Part};
use crate::base::text::{is_any_of, leading};
use std::ops::Range;

/// The longest is `&CounterClockwiseContourIntegral;`.
const MAX_ENTITY_BYTES: usize = 33;
/// The attributes that say something to a reader. The others say how it looks.
const TELLING: &[&str] =
    &["alt", "aria-label", "content", "datetime", "href", "src", "title", "value"];
/// These say something too, in XML.
const NAMING: &[&str] = &["id", "name", "type", "label", "color", "size"];
/// The other attributes that HTML has, on the elements that may [have data](Tag::has_data).
#[rustfmt::skip]
const OF_HTML: &[&str] = &[
    "abbr", "accesskey", "action", "align", "autocomplete", "axis", "background", "bgcolor", "border", "bordercolor",
    "cellpadding", "cellspacing", "char", "charoff", "cite", "class", "cols", "colspan", "contenteditable", "dir",
    "disabled", "download", "draggable", "enctype", "face", "for", "form", "frame", "headers", "height", "hidden",
    "hreflang", "itemid", "itemprop", "itemscope", "itemtype", "lang", "maxlength", "method", "nowrap", "placeholder",
    "property", "referrerpolicy", "rel", "role", "rows", "rowspan", "rules", "scope", "selected", "shape", "span",
    "spellcheck", "start", "style", "summary", "tabindex", "target", "translate", "valign", "width", "xmlns",
];

fn is_of_html(attribute: &str) -> bool {
    attribute.contains(['-', ':'])
        || attribute.starts_with("on")
        || is_any_of(attribute, TELLING)
        || is_any_of(attribute, NAMING)
        || is_any_of(attribute, OF_HTML)
}

/// What a tag of HTML is to a reader, unless it is none.
fn part_of(name: &str, is_closing: bool) -> Option<Part> {
    Some(match name {
        "a" if !is_closing => Part::LinkOpening,
        "a" | "abbr" | "b" | "bdi" | "bdo" | "big" | "cite" | "code" | "del" | "dfn" | "em"
        | "font" | "i" | "ins" | "kbd" | "label" | "mark" | "nobr" | "q" | "s" | "small"
        | "span" | "strike" | "strong" | "sub" | "time" | "tt" | "u" | "var" => {
            if is_closing {
                Part::Closing
            } else {
                Part::Opening
            }
        }
        "wbr" => Part::Nothing,
        "img" | "sup" => Part::Space,
        "br" => Part::LineEnd,
        "button" | "dd" | "dt" | "input" | "option" | "select" | "td" | "textarea" | "th" => {
            Part::CellEnd
        }
        "article" | "aside" | "blockquote" | "body" | "caption" | "center" | "col" | "colgroup"
        | "div" | "dl" | "figcaption" | "figure" | "footer" | "form" | "h1" | "h2" | "h3"
        | "h4" | "h5" | "h6" | "head" | "header" | "hr" | "html" | "iframe" | "li" | "link"
        | "main" | "meta" | "nav" | "ol" | "p" | "pre" | "script" | "section" | "style" | "svg"
        | "table" | "tbody" | "tfoot" | "thead" | "title" | "tr" | "ul" => Part::BlockEnd,
        _ => return None,
    })
}

pub(super) fn entities(text: &str) -> Vec<Cut> {
    let mut cuts = Vec::new();
    for at in memchr::memchr_iter(b'&', text.as_bytes()) {
        if let Some((c, len)) = entity(&text[at..]) {
            cuts.push((at..at + len, Part::of(c)));
        }
    }
    cuts
}

/// The character of the entity that `text` starts with, and that entity's length.
pub(super) fn entity(text: &str) -> Option<(char, usize)> {
    let len = leading(text.strip_prefix('&')?, MAX_ENTITY_BYTES, is_of_entity).len() + 2;
    let decoded = html_escape::decode_html_entities(text.get(..len)?);
    Some((decoded.parse().ok()?, len))
}

pub(super) fn is_of_entity(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '#'
}

/// Adds the tag or comment at `start`, if it is one, and gives its end.
pub(super) fn add_element(text: &str, start: usize, markup: &mut Markup) -> Option<usize> {
    if text[start..].starts_with("<!--") {
        let end = find(text, start + 4, "-->", markup)?.end;
        markup.elements.push((start..end, Part::Nothing));
        return Some(end);
    }
    let tag = Tag::at(text, start)?;
    let mut end = tag.end;
    let is_declaration = tag.name.starts_with(['!', '?']);
    let Some(part) =
        part_of(&tag.name, tag.is_closing).or(is_declaration.then_some(Part::BlockEnd))
    else {
        // The names and attributes of XML are data.
        markup.elements.push((start..start + 1, Part::CellEnd));
        markup.elements.push((end - 1..end, Part::CellEnd));
        return Some(end);
    };
    if hide(&tag, start, part, markup) {
        return Some(end);
    }
    let has_data = !is_declaration && tag.has_data();
    for (name, value) in &tag.attributes {
        if is_any_of(name, TELLING) || has_data && (is_any_of(name, NAMING) || !is_of_html(name)) {
            markup.asides.push(value.clone());
        }
    }
    if tag.name == "sup"
        && let Some(end) = add_raised(text, start..end, markup)
    {
        return Some(end);
    }
    let closer = match (&*tag.name, tag.is_closing) {
        ("script", false) => find(text, end, "</script>", markup),
        ("style", false) => find(text, end, "</style>", markup),
        ("svg", false) => find(text, end, "</svg>", markup),
        _ => None,
    };
    if let Some(closer) = closer {
        if text[start..end].contains("json") {
            markup.asides.push(end..closer.start);
        }
        end = closer.end;
    }
    markup.elements.push((start..end, part));
    Some(end)
}

/// Pairs the tags of elements that a browser does not show. If `tag` ends one, all of that becomes one
/// cut, and the result is true. An element that is never closed hides nothing.
fn hide(tag: &Tag<'_>, start: usize, part: Part, markup: &mut Markup) -> bool {
    let Markup { hidden, elements, asides, .. } = markup;
    if tag.is_hidden {
        let before = Hidden { start, elements: elements.len(), asides: asides.len() };
        hidden.entry(tag.name.clone()).or_default().push(Some(before));
        return false;
    }
    let Some(open) = hidden.get_mut(&tag.name) else { return false };
    if !open.is_empty() && !tag.is_closing {
        open.push(None);
        return false;
    }
    let Some(Some(before)) = open.pop() else { return false };
    elements.truncate(before.elements);
    asides.truncate(before.asides);
    elements.push((before.start..tag.end, part));
    true
}

/// Where a hidden element starts, and how many elements and asides come before it.
pub(super) struct Hidden {
    start: usize,
    elements: usize,
    asides: usize,
}

/// Adds `<sup>-3</sup>` as `⁻³`, if the tag at `opening` holds a figure, and gives its end.
fn add_raised(text: &str, opening: Range<usize>, markup: &mut Markup) -> Option<usize> {
    const RAISED: [char; 10] = ['⁰', '¹', '²', '³', '⁴', '⁵', '⁶', '⁷', '⁸', '⁹'];
    let mut at = opening.end;
    let mut cuts = vec![(opening, Part::Nothing)];
    for c in leading(&text[at..], usize::MAX, |c| matches!(c, '0'..='9' | '-' | '−')).chars() {
        let raised = c.to_digit(10).map_or('⁻', |digit| RAISED[digit as usize]);
        cuts.push((at..at + c.len_utf8(), Part::Char(raised)));
        at += c.len_utf8();
    }
    let end = text.len() - text[at..].strip_prefix("</sup>")?.len();
    cuts.push((at..end, Part::Nothing));
    markup.elements.append(&mut cuts);
    Some(end)
}

/// The next `closer` in any case. One that is missing is sought only once, which keeps this linear.
fn find(
    text: &str,
    from: usize,
    closer: &'static str,
    markup: &mut Markup,
) -> Option<Range<usize>> {
    if markup.lacks.contains(&closer) {
        return None;
    }
    for at in memchr::memchr_iter(closer.as_bytes()[0], &text.as_bytes()[from..]) {
        let place = from + at..from + at + closer.len();
        if text.get(place.clone()).unwrap_or_default().eq_ignore_ascii_case(closer) {
            return Some(place);
        }
    }
    markup.lacks.push(closer);
    None
}

struct Tag<'a> {
    /// In small letters.
    name: String,
    is_closing: bool,
    /// By the attribute `hidden`, or by its style.
    is_hidden: bool,
    /// Those that have a value, and where that stands.
    attributes: Vec<(&'a str, Range<usize>)>,
    end: usize,
}

impl<'a> Tag<'a> {
    /// Whether it is XML that only has the name of an element of HTML: `<p name="Tea" qty="2"/>`.
    fn has_data(&self) -> bool {
        const TECHNICAL: &[&str] =
            &["body", "html", "iframe", "img", "input", "link", "meta", "script", "style", "svg"];
        !TECHNICAL.contains(&&*self.name)
            && self.attributes.iter().any(|(name, _)| !is_of_html(name))
    }

    fn at(text: &'a str, start: usize) -> Option<Self> {
        // No tag holds the start of another, so each byte is read once.
        let len = memchr::memchr(b'<', &text.as_bytes()[start + 1..]);
        let text = &text[..len.map_or(text.len(), |len| start + 1 + len)];
        let is_closing = text[start..].starts_with("</");
        let named = &text[start + 1 + usize::from(is_closing)..];
        let (_, mut rest) = split_name(named.strip_prefix(['!', '?']).unwrap_or(named))?;
        let name = named[..named.len() - rest.len()].to_ascii_lowercase();
        let mut attributes = Vec::new();
        let mut bare_words = 0;
        let mut is_hidden = false;
        loop {
            let spaced = rest.trim_start();
            if let Some(after) = spaced.strip_prefix(['/', '?']).unwrap_or(spaced).strip_prefix('>')
            {
                // `a<b and c>d` is no tag.
                let is_tag = bare_words < 2 || !attributes.is_empty();
                let end = text.len() - after.len();
                return is_tag.then_some(Self { name, is_closing, is_hidden, attributes, end });
            }
            let (key, after) = split_name(spaced)?;
            let Some(valued) = after.trim_start().strip_prefix('=').map(str::trim_start) else {
                is_hidden |= hides(key, "");
                bare_words += 1;
                rest = after;
                continue;
            };
            let (value, from, after) = match valued.chars().next()? {
                quote @ ('"' | '\'') => {
                    let (value, after) = valued[1..].split_once(quote)?;
                    (value, text.len() - valued.len() + 1, after)
                }
                _ => {
                    let value = leading(valued, usize::MAX, |c| c != '>' && !c.is_whitespace());
                    (value, text.len() - valued.len(), &valued[value.len()..])
                }
            };
            attributes.push((key, from..from + value.len()));
            is_hidden |= hides(key, value);
            rest = after;
        }
    }
}

/// Whether an attribute keeps its element from being shown. XML may have `hidden="false"` as data.
fn hides(attribute: &str, value: &str) -> bool {
    let is_hiding_rule = |rule: &str| {
        let (property, value) = rule.split_once(':').unwrap_or_default();
        let value = value.split('!').next().unwrap_or_default().trim();
        is_any_of(property.trim(), &["display", "visibility"])
            && is_any_of(value, &["none", "hidden"])
    };
    is_any_of(attribute, &["hidden"]) && is_any_of(value, &["", "hidden", "true"])
        || is_any_of(attribute, &["style"]) && value.split(';').any(is_hiding_rule)
}

/// The name that `text` starts with, and the rest.
fn split_name(text: &str) -> Option<(&str, &str)> {
    let is_of_name = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | ':');
    let name = leading(text, usize::MAX, is_of_name);
    name.as_bytes().first()?.is_ascii_alphabetic().then_some((name, &text[name.len()..]))
}
