//! Lists, and single values that stand for a list of one.

use super::Fitter;
use super::findings::At;
use crate::basics::number;
use crate::basics::text::is_any_of;
use crate::options::Mode;
use crate::outcome::{Code, RepairKind};
use crate::schema::{Form, List, Ty, TyId};
use crate::tree::{Cursor, Kind, NodeId, Slice};

impl Fitter<'_> {
    pub(super) fn list(&mut self, node: NodeId, ty: &Ty, list: &List, at: &At<'_>) {
        let faults = self.tally.faults();
        if let Some(only) = self.value(node).only_child().filter(|&only| {
            is_grouped_number(only) && !self.graph[list.item_at(0)].takes(Kind::String)
        }) {
            return self.wrong_type(only.id, list.item_at(0), &at.index(0));
        }
        if self.settings.mode == Mode::Salvage && list.prefix.is_empty() {
            self.salvage_items(node, list.item, at);
        } else {
            let Slice { start: mut item, len } = self.tree[node].body;
            for index in 0..len as usize {
                self.fit_inline(item, list.item_at(index), &at.index(index));
                item = self.tree[item].next;
            }
        }
        self.conclude(node, ty, at, self.tally.faults() == faults);
    }

    #[cold]
    fn salvage_items(&mut self, node: NodeId, item_type: TyId, at: &At<'_>) {
        let items: Vec<NodeId> = self.value(node).children().map(|item| item.id).collect();
        let kept: Vec<NodeId> = (items.iter().enumerate())
            .filter(|&(index, &item)| {
                self.fit_or_drop(item, item_type, &at.index(index), RepairKind::DroppedItem)
            })
            .map(|(_, &item)| item)
            .collect();
        if kept.is_empty() && !items.is_empty() {
            self.reject(Code::WrongType, node, at, |this| {
                (format!("items that are {}", this.graph.phrase(item_type)), "none".to_owned())
            });
        } else if !self.in_trial {
            self.tree.relink(node, &kept);
        }
    }

    /// Reads one value as a list of one. Never inside a list, where `[1, 2]` could be `[[1, 2]]`
    /// as well as `[[1], [2]]`.
    pub(super) fn wrap_in_list(&mut self, node: NodeId, id: TyId, at: &At<'_>) -> bool {
        let ty = &self.graph[id];
        let Form::List(List { prefix, item }) = &ty.form else { return false };
        if at.is_item()
            || !self.may_renest()
            || !prefix.is_empty()
            || !self.is_one_item(node, *item, at)
        {
            return false;
        }
        self.repair(RepairKind::ListFromValue, self.value(node).span(), at);
        let list = self.tree.build(Kind::Array, &[self.tree[node]], self.tree[node].span);
        self.reinterpret(node, list, id, at);
        true
    }

    fn is_one_item(&mut self, node: NodeId, item: TyId, at: &At<'_>) -> bool {
        let (value, graph) = (self.value(node), self.graph);
        match value.kind() {
            Kind::Null | Kind::Array => false,
            Kind::Object => {
                let is_map = graph.any_branch(item, &|ty| {
                    ty.object().is_some_and(|object| object.fields.is_empty())
                });
                let fits = |key: &str| is_map || graph.declares(item, key);
                // A map that holds a list may be a wrapper around the real list.
                value.members().any(|member| fits(member.key()))
                    && !(is_map && value.members().any(|member| member.kind().is_container()))
            }
            kind => {
                let free_text = kind.is_text()
                    && graph.any_branch(item, &|ty| matches!(ty.form, Form::String | Form::Any));
                !(free_text && may_not_be_one(value.text()))
                    && self.trial(node, item, &at.index(0)).misshapen == 0
            }
        }
    }
}

/// `"101,102,103"` is as likely three numbers as one.
fn is_grouped_number(value: Cursor<'_>) -> bool {
    value.kind().is_text() && value.text().contains(',') && number::respell(value.text()).is_some()
}

/// Whether `text` reads as several items, or as none.
fn may_not_be_one(text: &str) -> bool {
    const NOTHING: &[&str] =
        &["", "-", "none", "null", "nil", "n/a", "na", "no", "nothing", "empty", "unknown", "无"];
    let text = text.trim();
    is_any_of(text.trim_end_matches('.'), NOTHING)
        || text.contains([',', ';', '\n', '\t', '|', '，', '；', '、', '•', '[', '{', '和'])
        || text.contains('/') && !text.contains("://")
        || text.matches("://").count() > 1
        || text.matches(['#', '@']).count() > 1
        || [" and ", " or ", " & ", " + "].iter().any(|joint| text.contains(joint))
}
