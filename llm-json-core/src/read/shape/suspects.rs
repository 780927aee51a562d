//! Which strings and lists are suspect where they stand. [`suspect`] judges their words.

use super::findings::{At, Findings};
use super::{Fitter, Settings};
use crate::base::outcome::Issue;
use crate::base::path::PathId;
use crate::base::suspect::{self, REPEATS, Sign, Suspicion, Witness};
use crate::base::table::{HashMap, HashSet};
use crate::base::text::excerpt;
use crate::base::tree::{Cursor, Kind, Node, NodeId, Tree};
use crate::schema::{Field, Form, List, TyId, TypeGraph};

/// A list may loop over this many items.
const MAX_UNIT_ITEMS: usize = 4;
/// The task is searched for no more texts than this, since each costs a pass over it.
const MAX_SOUGHT: usize = 1000;

/// A value that is queried, unless the task accounts for it.
#[derive(Debug)]
pub(crate) struct Suspect {
    suspicion: Suspicion,
    /// The string, or the item of a list, that shows it.
    shown_by: Node,
    path: PathId,
    /// Whether it counts only if the answer has no real text, as `"string"` may be a true type.
    is_type_name: bool,
}

/// Whether the string `value` may be suspect in some place.
#[inline(always)]
pub(super) fn has_sign(value: Cursor<'_>) -> bool {
    suspect::may_be_suspect(value.bytes()) && suspect::sign(value.text(), value.key()).is_some()
}

#[inline(always)]
pub(super) fn echoes(value: Cursor<'_>, field: &Field) -> bool {
    value.kind() == Kind::String
        && suspect::echoes(value.bytes(), &field.name, field.notes.description.as_deref())
}

/// What is suspect about the list `value` as a whole, and the item that shows it.
#[inline]
pub(super) fn of_list<'t>(
    graph: &TypeGraph,
    list: &List,
    value: Cursor<'t>,
) -> Option<(Suspicion, Cursor<'t>)> {
    match value.children().len() {
        1 => {
            let only = value.only_child()?;
            let is_free = matches!(graph[graph.present(list.item_at(0))].form, Form::String);
            (is_free && only.kind().is_text() && suspect::says_no_items(only.text(), value.key()))
                .then_some((Suspicion::NoItems, only))
        }
        REPEATS.. if has_free_text(graph, list.item) => {
            Some((Suspicion::Loop, looping_item(value)?))
        }
        _ => None,
    }
}

/// Numbers and choices may well repeat.
fn has_free_text(graph: &TypeGraph, item: TyId) -> bool {
    let is_text = |id: TyId| matches!(graph[graph.present(id)].form, Form::String);
    graph.any_branch(item, &|ty| match &ty.form {
        Form::Object(object) => object.fields.iter().any(|field| is_text(field.ty)),
        Form::List(row) => is_text(row.item) || row.prefix.iter().any(|&cell| is_text(cell)),
        form => matches!(form, Form::String),
    })
}

#[inline(never)]
fn looping_item(list: Cursor<'_>) -> Option<Cursor<'_>> {
    let skipped = list.children().len().saturating_sub(REPEATS * MAX_UNIT_ITEMS + 1);
    // Their lengths as written tell most items apart at once.
    let mut end = Vec::with_capacity(list.children().len() - skipped);
    for item in list.children().skip(skipped) {
        end.push((item.span().len(), item));
    }
    let unit = match suspect::loop_unit(&end, MAX_UNIT_ITEMS) {
        Some(unit) => unit,
        // A model may break out of its loop with one last item.
        None => suspect::loop_unit(&end[..end.len() - 1], MAX_UNIT_ITEMS)?,
    };
    let may_loop = |item: Cursor<'_>| {
        item.kind().is_container()
            || item.text().contains(char::is_alphabetic) && item.kind().is_text()
    };
    let &(_, item) = unit.iter().find(|(_, item)| may_loop(*item))?;
    Some(item)
}

impl Fitter<'_> {
    /// Notes the string `node`, which has kept its rules, if it is suspect at this place.
    #[inline]
    pub(super) fn weigh_text(&mut self, node: NodeId, at: &At<'_>) {
        if !self.settings.seeks_suspects || self.in_trial {
            return;
        }
        let value = self.value(node);
        let field = at.declaration();
        let key = field.map_or("", |field| &field.name);
        let sign = if field.is_some_and(|field| echoes(value, field)) {
            Some(Sign::Slot)
        } else if suspect::may_be_suspect(value.bytes()) {
            suspect::sign(value.text(), key)
        } else {
            None
        };
        self.has_real_text |= sign.is_none() && !value.bytes().is_empty();
        let Some(sign) = sign else { return };
        // Among items and entries, `"N/A"` may be what keeps the others in their places.
        let is_needed = field.map_or(at.is_root(), |field| field.required);
        let may_be_null = at.is_nullable() || field.is_some() && !is_needed;
        let suspicion = match sign {
            Sign::Ellipsis | Sign::Elision if at.is_within_item() => Suspicion::Elision,
            Sign::WeakElision if at.is_item() => Suspicion::Elision,
            Sign::Filler | Sign::NullWord | Sign::Ellipsis if may_be_null => Suspicion::NullInWords,
            Sign::Filler | Sign::Ellipsis if is_needed => Suspicion::NoValue,
            Sign::Filler if !at.is_item() => Suspicion::NullInWords,
            Sign::TypeName if key.to_lowercase().contains("type") => return,
            Sign::Slot | Sign::TypeName => Suspicion::Placeholder,
            Sign::Shortened => Suspicion::Elision,
            Sign::Loop => Suspicion::Loop,
            Sign::Garbled => Suspicion::Garbled,
            Sign::RunOn => Suspicion::RunOn,
            Sign::Filler | Sign::NullWord | Sign::Ellipsis | Sign::Elision | Sign::WeakElision => {
                return;
            }
        };
        self.note(suspicion, node, at, sign == Sign::TypeName);
    }

    pub(super) fn weigh_list(&mut self, node: NodeId, list: &List, at: &At<'_>) {
        if self.settings.seeks_suspects
            && !self.in_trial
            && let Some((suspicion, item)) = of_list(self.graph, list, self.value(node))
        {
            self.suspect(suspicion, item.id, at);
        }
    }

    /// Notes the value at `at` as a suspect, for what `shown_by` holds.
    pub(super) fn suspect(&mut self, suspicion: Suspicion, shown_by: NodeId, at: &At<'_>) {
        self.note(suspicion, shown_by, at, false);
    }

    #[cold]
    fn note(&mut self, suspicion: Suspicion, shown_by: NodeId, at: &At<'_>, is_type_name: bool) {
        if !at.is_verbatim() {
            let suspect = Suspect {
                suspicion,
                shown_by: self.tree[shown_by],
                path: self.path_id(at),
                is_type_name,
            };
            self.findings.suspects.push(suspect);
        }
    }

    /// Weighs a struct with no real text, whose suspects are those after the `earlier` ones. If several
    /// say `"string"`, it copies the format, whatever the rest of the answer has.
    pub(super) fn weigh_echo(&mut self, earlier: usize) {
        let own = self.findings.suspects.get_mut(earlier..).unwrap_or_default();
        let mut echoes = 0;
        for suspect in own.iter() {
            if suspect.is_type_name
                && self.tree.text(self.reply, suspect.shown_by.body).eq_ignore_ascii_case("string")
            {
                echoes += 1;
            }
        }
        if echoes > 1 {
            for suspect in own {
                suspect.is_type_name = false;
            }
        }
    }

    /// Clears the names of types, if the answer has turned out to have real text too.
    pub(super) fn clear_type_names(&mut self) {
        if self.has_real_text {
            self.findings.suspects.retain(|suspect| !suspect.is_type_name);
        }
    }
}

impl Findings {
    /// Queries each suspect, but for those that `witness` vouches for.
    #[cold]
    pub(crate) fn query_suspects(
        &mut self,
        settings: &Settings,
        tree: &Tree,
        reply: &str,
        witness: Option<&dyn Witness>,
    ) {
        let mut verdicts = HashMap::default();
        let mut places = HashSet::default();
        for Suspect { suspicion, shown_by, path, .. } in std::mem::take(&mut self.suspects) {
            let is_text = shown_by.kind.is_text();
            let text = tree.text(reply, if is_text { shown_by.body } else { shown_by.span });
            let mut is_vouched_for = false;
            if let Some(witness) = witness {
                let may_seek = verdicts.len() < MAX_SOUGHT;
                let verdict = verdicts.entry((text, suspicion));
                is_vouched_for =
                    *verdict.or_insert_with(|| may_seek && witness.vouches_for(text, suspicion));
            }
            // One query is enough for a value.
            if !is_vouched_for && self.has_room_for_query(settings) {
                let path = self.repairs.paths.spell(path);
                if places.insert(path.clone()) {
                    let query = Issue::suspect(suspicion, excerpt(text));
                    self.query(settings, query.at(path, shown_by.span.range()));
                }
            }
        }
    }
}
