//! Records of the source that no item stands for: asking for their items alone, and putting those in.

use super::parts::Merged;
use super::rejected::{Extent, Rejected};
use crate::base::options::Mode;
use crate::base::order::Order;
use crate::base::outcome::{Cause, Issue, Rejection, Repair};
use crate::base::reply::View;
use crate::base::table::HashSet;
use crate::model::prompt::AskedRows;
use crate::read::answer::{Kind, Node};
use crate::read::decode::Options;
use crate::schema::{ROOT, Schema};
use crate::source::{Excerpt, ListFindings, Source, Unclaimed, match_up};
use std::borrow::Cow;

/// A model that leaves more than this many records at the end has stopped early, and not declined them.
const MAX_DECLINED_AT_END: usize = 3;

pub(crate) struct Rows {
    /// The answer that lacks them.
    root: Node,
    records: Vec<Unclaimed>,
    asked: AskedRows,
    /// Reads the reply: a list of items.
    items: Options,
}

impl Rows {
    /// The question about `list`, unless `rejected` has other faults than checks, which missing rows may
    /// explain, or some item's place would be a guess.
    pub(crate) fn of(list: ListFindings, rejected: &Rejected, whole: &Options) -> Option<Self> {
        let is_of_rows = |issue: &Issue| issue.cause() == Cause::RowsLeftOut;
        let is_narrow = rejected.issues.iter().any(is_of_rows)
            && rejected.issues.iter().all(|issue| is_of_rows(issue) || issue.is_from_check());
        let can_be_put = |one: &Unclaimed| one.index.is_some() && one.record.is_in_prompt();
        if !is_narrow || !rejected.is_whole() || !list.unclaimed.iter().all(can_be_put) {
            return None;
        }
        let mut graph = whole.graph().clone();
        let root = graph.add_list(list.item_type);
        let items = Options { schema: Cow::Owned(graph.rooted_at(root).into()), ..whole.clone() };
        let path = rejected.root.spell(&list.unclaimed.first()?.list);
        let asked = AskedRows { path, lines: list.lines_to_show() };
        Some(Self { root: rejected.root.clone(), records: list.unclaimed, asked, items })
    }

    pub(crate) fn asked(&self) -> &AskedRows {
        &self.asked
    }

    pub(crate) fn schema(&self) -> &Schema {
        &self.items.schema
    }

    fn known_items(&self) -> HashSet<&Node> {
        let mut known = HashSet::default();
        for records in self.records.chunk_by(|a, b| a.list == b.list) {
            for item in &self.root.at(&records[0].list).children {
                known.insert(item);
            }
        }
        known
    }

    /// Whether `reply` is the whole answer again, and not just new items in its shape.
    pub(crate) fn is_repeated_in(&self, reply: &Node) -> bool {
        let Some(list) = reply.get(&self.asked.path) else { return false };
        let items: HashSet<&Node> = list.children.iter().collect();
        let old = &self.root.at(&self.records[0].list).children;
        let mut repeated = 0;
        for item in old {
            repeated += usize::from(items.contains(item));
        }
        if old.is_empty() { reply.kind == Kind::Object } else { 2 * repeated > old.len() }
    }

    /// The answer with the reply's items in it, and the records that the reply did not come to.
    /// `whole` is the reply as a try at the whole answer, if it can be read as one.
    ///
    /// An item is taken only if it stands for a record that was shown, so nothing is invented or doubled.
    pub(crate) fn merge(
        &self,
        reply: View<'_>,
        whole: Option<&Rejected>,
        attempt: usize,
        pieces: &[Excerpt],
    ) -> Result<(Merged, &[Unclaimed]), Rejection> {
        let (list, repairs, was_cut_off) = self.read(reply, whole, attempt)?;
        let list = list.typed(self.items.graph(), ROOT);
        let records: Vec<Source> = self.records.iter().map(|one| one.record.clone()).collect();
        let mut given: Vec<Option<Node>> = vec![None; records.len()];
        let known = self.known_items();
        let claimed = match_up(&list, &|item| known.contains(item), self.items.graph(), &records);
        for (item, record) in std::iter::zip(list.children, claimed) {
            if let Some(record) = record {
                given[record] = Some(item);
            }
        }
        let reached = given.iter().rposition(Option::is_some).map_or(0, |last| last + 1);
        let has_stopped_early =
            was_cut_off || reached > 0 && records.len() - reached > MAX_DECLINED_AT_END;
        let unreached = if has_stopped_early { &self.records[reached..] } else { &[] };

        let mut root = self.root.clone();
        let mut places: Vec<(&Unclaimed, Node)> = Vec::new();
        for (unclaimed, item) in std::iter::zip(&self.records, given) {
            let Some(mut item) = item else { continue };
            if let Some(piece) =
                pieces.iter().position(|one| one.text.holds_start_of(&unclaimed.record))
            {
                item.set_piece(piece);
            }
            places.push((unclaimed, item));
        }
        insert_all(&mut root, places);
        Ok((Merged { root, repairs }, unreached))
    }

    /// The reply's whole items, its repairs, and whether it was cut off.
    fn read(
        &self,
        reply: View<'_>,
        whole: Option<&Rejected>,
        attempt: usize,
    ) -> Result<(Node, Vec<Repair>, bool), Rejection> {
        let rejection = match self.items.answer(reply, None) {
            Ok(answer) => {
                let list = Node::of(answer.value(reply.text), attempt);
                return Ok((list, answer.into_repairs(reply.text), false));
            }
            Err(rejection) if self.items.mode == Mode::Strict => return Err(rejection),
            Err(rejection) => rejection,
        };
        if let Some(whole) = whole.filter(|whole| whole.is_whole() && whole.is_sound())
            && let Some(list) = whole.root.get(&self.asked.path).filter(|list| list.is_list())
        {
            return Ok((list.clone(), whole.repairs.clone(), false));
        }
        // An item that breaks a rule is mended like any other, once it is in the answer.
        match Rejected::in_reply(&self.items, reply, attempt) {
            Some(Rejected { root, .. }) if root.is_null() => Ok((root, Vec::new(), false)),
            Some(mut draft) if draft.is_sound() && draft.root.is_list() => {
                if matches!(draft.extent, Extent::Start(unfinished) if unfinished > 1) {
                    draft.root.children.pop();
                }
                let was_cut_off = !draft.is_whole();
                Ok((draft.root, draft.repairs, was_cut_off))
            }
            _ => Err(rejection),
        }
    }
}

/// Puts each item into its record's list, before the item that had its index.
fn insert_all(root: &mut Node, mut items: Vec<(&Unclaimed, Node)>) {
    items.order_by_key(|&(place, _)| (&place.list, place.index));
    let mut items = items.into_iter().peekable();
    while let Some(&(first, _)) = items.peek() {
        let list = root.at_mut(&first.list);
        if list.is_null() {
            list.kind = Kind::List;
        }
        let mut old = std::mem::take(&mut list.children).into_iter();
        let mut old_index = 0;
        while let Some((place, item)) = items.next_if(|(place, _)| place.list == first.list) {
            while old_index < place.index.unwrap_or(usize::MAX)
                && let Some(before) = old.next()
            {
                list.children.push(before);
                old_index += 1;
            }
            list.children.push(item);
        }
        list.children.extend(old);
    }
}
