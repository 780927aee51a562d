//! Lists, and single values that stand for a list of one.

use super::Fitter;
use super::findings::At;
use crate::base::number;
use crate::base::options::Mode;
use crate::base::outcome::{Code, RepairKind};
use crate::base::text::{is_among, is_unspaced};
use crate::base::tree::{Cursor, Kind, NodeId, Slice};
use crate::schema::{Form, List, Rule, Ty, TyId};

const QUOTED_ITEMS: &str = "every item to be written out, with text in double quotes";

impl Fitter<'_> {
    pub(super) fn list(&mut self, node: NodeId, ty: &Ty, list: &List, at: &At<'_>) {
        let faults = self.tally.faults();
        if let Some(only) = self.value(node).only_child().filter(|&only| {
            is_grouped_number(only) && !self.graph[list.item_at(0)].takes(Kind::String)
        }) {
            return self.wrong_type(only.id, list.item_at(0), &at.index(0));
        }
        if self.refuse_remark(node, Some(list), at) {
            return;
        }
        if self.may_repair() && may_split_numbers(self.value(node)) {
            let expected =
                "numbers with no comma in them, and a comma and a space between each two";
            self.query(expected, "commas of two kinds".to_owned(), self.value(node).span(), at);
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
        if self.tally.faults() == faults {
            self.weigh_list(node, list, at);
        }
    }

    /// Rejects the list `node` if text with no quotes in it may be a remark, and not an item.
    #[inline]
    pub(super) fn refuse_remark(&mut self, node: NodeId, list: Option<&List>, at: &At<'_>) -> bool {
        if !self.tree.has_bare_text {
            return false;
        }
        let is_choice = |index: usize, text: &str| {
            let names = |ty: &Ty| ty.choices().is_some_and(|choices| choices.find(text).is_some());
            list.is_some_and(|list| self.graph.any_branch(list.item_at(index), &names))
        };
        let list = self.value(node);
        let has_quotes = list.children().any(|item| item.kind() == Kind::String);
        let is_word = |item: &Cursor<'_>| {
            item.kind() == Kind::Bare && (has_quotes || number::respell(item.text()).is_none())
        };
        let Some(first) = list.children().find(is_word) else { return false };
        let found = format!("{} with no quotes", first.describe());
        let mut are_choices = true;
        for (index, item) in list.children().enumerate() {
            are_choices = are_choices && is_choice(index, item.text());
        }
        if !list.children().all(|item| is_word(&item) && (are_choices || is_name(item.text()))) {
            self.reject(Code::Malformed, first.id, at, &|_| {
                (QUOTED_ITEMS.to_owned(), found.clone())
            });
            return true;
        }
        // Nothing tells `[rot, grün, usw]` from `[rot, grün, blau]`.
        if !are_choices {
            self.query(QUOTED_ITEMS, found, list.span(), at);
        }
        false
    }

    #[cold]
    fn salvage_items(&mut self, node: NodeId, item_type: TyId, at: &At<'_>) {
        let items = self.value(node).children().ids();
        let mut kept = Vec::new();
        for (index, &item) in items.iter().enumerate() {
            let stays =
                self.fit_or_drop(item, item_type, &at.index(index), RepairKind::DroppedItem);
            if stays {
                kept.push(item);
            }
        }
        if kept.is_empty() && !items.is_empty() {
            self.reject(Code::WrongType, node, at, &|this| {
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
        let value = self.value(node);
        let graph = self.graph;
        match value.kind() {
            Kind::Null | Kind::Array => false,
            Kind::Object => value.members().any(|member| graph.declares(item, member.key())),
            // For a list of strings, `3` may be a count and `"None found"` a remark.
            kind => {
                let is_free_text = |ty: &Ty| {
                    let has_form = ty.rules.iter().any(|rule| matches!(rule, Rule::Format(_)));
                    matches!(ty.form, Form::String | Form::Any) && !has_form
                };
                (!graph.any_branch(item, &is_free_text)
                    || kind.is_text() && is_one_word(value.text()))
                    && self.trial(node, item, &at.index(0)).misshapen == 0
            }
        }
    }
}

/// `"101,102,103"` is as likely three numbers as one.
fn is_grouped_number(value: Cursor<'_>) -> bool {
    value.kind().is_text() && value.text().contains(',') && number::respell(value.text()).is_some()
}

/// Whether `text` is one word, name or address, and no way to write null. Scripts with no spaces do
/// not show where a word ends.
fn is_one_word(text: &str) -> bool {
    const NULLS: &str = "none null nil na no not nothing empty unknown undefined";
    let joints = if text.matches("://").count() == 1 { "-_.:/?=&%#~" } else { "-_.'+" };
    let word = text.replacen(['@', '#'], "", 1);
    word.contains(char::is_alphabetic)
        && word.chars().all(|c| c.is_alphanumeric() && !is_unspaced(c) || joints.contains(c))
        && !word.ends_with('.')
        && !text.split(['_', '-']).any(|part| is_among(&part.replace('.', ""), NULLS))
}

/// Whether unquoted `text` is no bullet, number, sentence or half of `(fine, white)`.
fn is_name(text: &str) -> bool {
    text.split(' ').next().is_some_and(|first| first.ends_with(char::is_alphanumeric))
        && text.ends_with(char::is_alphanumeric)
        && !text.contains(['(', ')'])
}

/// Whether some of the commas in `list` may be inside its numbers, as in `[1,200, 2,500]` and
/// `[1,5, 2,5]`.
#[inline]
pub(super) fn may_split_numbers(list: Cursor<'_>) -> bool {
    fn has_two_commas(list: Cursor<'_>) -> bool {
        let mut has_spaced_comma = false;
        let mut bare_commas = 0;
        let mut are_groups = true;
        let mut previous_end = None;
        for item in list.children() {
            let Some(start) = previous_end.replace(item.span().end) else { continue };
            let Some(gap) = list.reply.get(start..item.span().start) else { continue };
            has_spaced_comma |= gap == ", ";
            if gap == "," {
                bare_commas += 1;
                are_groups =
                    are_groups && item.text().bytes().take_while(u8::is_ascii_digit).count() == 3;
            }
        }
        has_spaced_comma
            && bare_commas > 0
            && (are_groups || 2 * bare_commas == list.children().len())
    }
    list.children().len() > 2
        && list.children().take(2).all(|item| item.kind().is_number())
        && has_two_commas(list)
}
