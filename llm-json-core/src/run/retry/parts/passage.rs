//! The few lines of a source from which a field of an item can be read again.
//!
//! The item's other values show where it stands. That the items beside it took the same field from
//! those lines shows that the field is written there, and not in a heading or a note far away.

use crate::base::order::Order;
use crate::base::table::HashMap;
use crate::read::answer::{Kind, Node};
use crate::run::retry::place::Place;
use crate::schema::TypeGraph;
use crate::source::{Evidence, Source, Span, find_all, leaves};
use std::ops::Range;

/// How many items are shown on either side, and how many lines above the first of a table.
const NEIGHBOURS: usize = 2;
const HEADER_LINES: usize = 3;

/// The stretches of one of `sources` that hold all of `places`, in order.
pub(super) fn of(
    places: &[Place],
    root: &Node,
    graph: &TypeGraph,
    sources: &[Source],
) -> Option<Vec<Source>> {
    let found = Found::in_sources(places, root, graph, sources);
    let name = &found.anchor(places.first()?.path.split_last()?.1)?.source;
    let source = sources.iter().find(|one| one.name() == name && one.is_in_prompt())?;
    let lines = Lines::of(source);
    let mut wanted = Vec::new();
    for place in places {
        let [header, rows] = found.lines_for(place, &lines)?;
        wanted.push(header);
        wanted.push(rows);
    }
    wanted.order_by_key(|range| range.start);
    let mut joined: Vec<Range<usize>> = Vec::new();
    for range in wanted {
        match joined.last_mut() {
            _ if range.is_empty() => {}
            Some(last) if range.start <= last.end => last.end = last.end.max(range.end),
            _ => joined.push(range),
        }
    }
    let mut parts = Vec::new();
    for range in joined {
        parts.push(lines.part(range));
    }
    Some(parts)
}

/// Where the values of an answer stand, but for those at fault.
struct Found<'a> {
    root: &'a Node,
    evidence: Vec<Evidence>,
    /// The index of each value's evidence.
    by_path: HashMap<String, usize>,
}

impl<'a> Found<'a> {
    fn in_sources(faulty: &[Place], root: &'a Node, graph: &TypeGraph, sources: &[Source]) -> Self {
        let mut sought = Vec::new();
        let mut by_path = HashMap::default();
        for leaf in leaves(root, graph) {
            if leaf.is_copied() && !faulty.iter().any(|one| one.holds(&leaf.path)) {
                by_path.insert(leaf.path, sought.len());
                sought.push(leaf.sought);
            }
        }
        Self { root, evidence: find_all(sources, &sought), by_path }
    }

    /// The places of the `member`th value of the item at `item`.
    fn spans(&self, item: &[usize], member: usize) -> &[Span] {
        let path = self.root.spell(&[item, &[member]].concat());
        match self.by_path.get(&path) {
            Some(&index) => self.evidence[index].spans(),
            None => &[],
        }
    }

    /// The earliest place of those values of the item at `item` that have only one.
    fn anchor(&self, item: &[usize]) -> Option<&Span> {
        let mut earliest: Option<&Span> = None;
        for member in 0..self.root.at(item).children.len() {
            if let [span] = self.spans(item, member)
                && earliest.is_none_or(|earliest| span.range.start < earliest.range.start)
            {
                earliest = Some(span);
            }
        }
        earliest
    }

    /// The lines of the header, and those of the item that holds `place` with its neighbours.
    fn lines_for(&self, place: &Place, lines: &Lines<'_>) -> Option<[Range<usize>; 2]> {
        let (_, item) = place.path.split_last()?;
        let (&own, list) = item.split_last()?;
        let items = &self.root.at(list).children;
        let path_of = |index: usize| [list, &[index]].concat();
        let line_of = |index: usize| lines.number(self.anchor(&path_of(index))?);

        let near = own.saturating_sub(NEIGHBOURS)..items.len().min(own + NEIGHBOURS + 1);
        let mut anchors = Vec::new();
        for index in near.clone() {
            anchors.push(line_of(index)?);
        }
        let mut height = usize::MAX;
        for pair in anchors.windows(2) {
            height = height.min(pair[1].saturating_sub(pair[0]));
        }
        if anchors.len() < 2 || height == 0 {
            return None;
        }
        // An item of several lines may begin before its anchor, and end after it.
        let rows = anchors[0].saturating_sub(height - 1)..anchors[anchors.len() - 1] + height;
        let is_shown = |span: &Span| lines.number(span).is_some_and(|line| rows.contains(&line));

        let mut witnesses = 0;
        for index in near.clone() {
            if index == own {
                continue;
            }
            let mut members = items[index].children.iter();
            let member = members.position(|member| *member.key == *place.name(self.root));
            let anchor = anchors[index - near.start];
            let is_beside =
                |span: &Span| lines.number(span).is_some_and(|line| line.abs_diff(anchor) < height);
            if let Some(member) = member
                && self.spans(&path_of(index), member).iter().any(is_beside)
            {
                witnesses += 1;
            }
        }
        if 2 * witnesses < near.len() {
            return None;
        }
        // A text that only this item has may stand again in a note about it.
        for (member, value) in items[own].children.iter().enumerate() {
            let has_it = |other: &&Node| other.member(&value.key) == Some(value);
            let is_own = value.kind == Kind::Text && items.iter().filter(has_it).count() == 1;
            if is_own && !self.spans(item, member).iter().all(is_shown) {
                return None;
            }
        }

        // The header is above the first of the items that follow each other with no gap.
        let mut top = anchors[own - near.start];
        for index in (0..own).rev() {
            top = match line_of(index) {
                Some(line) if line < top && top - line <= height => line,
                Some(_) => break,
                None => top.saturating_sub(height),
            };
        }
        Some([top.saturating_sub(HEADER_LINES)..top, rows])
    }
}

struct Lines<'a> {
    source: &'a Source,
    /// The byte at which each begins.
    starts: Vec<usize>,
}

impl<'a> Lines<'a> {
    fn of(source: &'a Source) -> Self {
        let first = source.range().start;
        let mut starts = vec![first];
        for (at, _) in source.text().match_indices('\n') {
            starts.push(first + at + 1);
        }
        Self { source, starts }
    }

    /// The line in which `span` begins, from 0, if it is of this source.
    fn number(&self, span: &Span) -> Option<usize> {
        let after = self.starts.partition_point(|&start| start <= span.range.start);
        after.checked_sub(1).filter(|_| span.source == self.source.name())
    }

    fn part(&self, lines: Range<usize>) -> Source {
        let start_of = |line| self.starts.get(line).copied().unwrap_or(self.source.range().end);
        self.source.part(start_of(lines.start)..start_of(lines.end))
    }
}
