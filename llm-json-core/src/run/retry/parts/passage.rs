//! The few lines of a source from which a field of an item can be read again.
//!
//! The item's other values show where it stands. That the items beside it took the same field from
//! those lines shows that the field is written there, and not in a heading or a note far away.

use crate::base::order::Order;
use crate::read::answer::{Kind, Node};
use crate::run::retry::place::Place;
use crate::schema::TypeGraph;
use crate::source::{Evidence, Sought, Source, Span, find_all, leaves};
use std::collections::HashMap;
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
        wanted.extend(found.lines_for(place, &lines)?);
    }
    wanted.order_by_key(|range| range.start);
    let mut joined: Vec<Range<usize>> = Vec::new();
    for range in wanted.into_iter().filter(|range| !range.is_empty()) {
        match joined.last_mut() {
            Some(last) if range.start <= last.end => last.end = last.end.max(range.end),
            _ => joined.push(range),
        }
    }
    Some(joined.into_iter().map(|range| lines.part(range)).collect())
}

/// Where the values of an answer stand, but for those at fault.
struct Found<'a> {
    root: &'a Node,
    by_path: HashMap<String, Evidence>,
}

impl<'a> Found<'a> {
    fn in_sources(faulty: &[Place], root: &'a Node, graph: &TypeGraph, sources: &[Source]) -> Self {
        let mut leaves = leaves(root, graph);
        leaves.retain(|leaf| leaf.is_copied() && !faulty.iter().any(|one| one.holds(&leaf.path)));
        let sought: Vec<Sought> = leaves.iter().map(|leaf| leaf.sought.clone()).collect();
        let paths = leaves.into_iter().map(|leaf| leaf.path);
        Self { root, by_path: paths.zip(find_all(sources, &sought)).collect() }
    }

    /// The places of the `member`th value of the item at `item`.
    fn spans(&self, item: &[usize], member: usize) -> &[Span] {
        let path = self.root.spell(&[item, &[member]].concat());
        self.by_path.get(&path).map_or(&[], Evidence::spans)
    }

    /// The earliest place of those values of the item at `item` that have only one.
    fn anchor(&self, item: &[usize]) -> Option<&Span> {
        let members = 0..self.root.at(item).children.len();
        let sole = members.map(|member| self.spans(item, member)).filter(|spans| spans.len() == 1);
        sole.flatten().min_by_key(|span| span.range.start)
    }

    /// The lines of the header, and those of the item that holds `place` with its neighbours.
    fn lines_for(&self, place: &Place, lines: &Lines<'_>) -> Option<[Range<usize>; 2]> {
        let (_, item) = place.path.split_last()?;
        let (&own, list) = item.split_last()?;
        let items = &self.root.at(list).children;
        let path_of = |index: usize| [list, &[index]].concat();
        let line_of = |index: usize| lines.number(self.anchor(&path_of(index))?);

        let near = own.saturating_sub(NEIGHBOURS)..items.len().min(own + NEIGHBOURS + 1);
        let anchors: Vec<usize> = near.clone().map(line_of).collect::<Option<_>>()?;
        let steps = anchors.windows(2).map(|pair| pair[1].saturating_sub(pair[0]));
        let height = steps.min().filter(|&height| height > 0)?;
        // An item of several lines may begin before its anchor, and end after it.
        let rows = anchors[0].saturating_sub(height - 1)..anchors[anchors.len() - 1] + height;
        let is_shown = |span: &Span| lines.number(span).is_some_and(|line| rows.contains(&line));

        let mut witnesses = 0;
        for index in near.clone().filter(|&index| index != own) {
            let mut members = items[index].children.iter();
            let member = members.position(|member| *member.key == *place.name(self.root));
            let anchor = anchors[index - near.start];
            let is_beside =
                |span: &Span| lines.number(span).is_some_and(|line| line.abs_diff(anchor) < height);
            let spans = member.map_or(&[][..], |member| self.spans(&path_of(index), member));
            witnesses += usize::from(spans.iter().any(is_beside));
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
        let later = source.text().match_indices('\n').map(|(at, _)| first + at + 1);
        Self { source, starts: std::iter::once(first).chain(later).collect() }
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
