//! Whether a value whose brackets were mended could have been nested another way.

use super::Fitter;
use super::findings::At;
use crate::base::outcome::{Code, Issue};
use crate::base::tree::{Cursor, Kind, NodeId};
use crate::schema::{Form, Object, ROOT, Rest, Ty, TyId, TypeGraph};
use std::ops::Range;

/// What was done to a candidate's brackets. After any of it, no repair may change the nesting again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Mending {
    pub(crate) supplied_closer: bool,
    pub(crate) dropped_closer: bool,
    pub(crate) joined: bool,
}

impl Mending {
    pub(crate) fn moved_closers(self) -> bool {
        self.supplied_closer || self.dropped_closer
    }
}

/// The types that a value may have. `None` is any.
type Wanted = Option<Vec<TyId>>;

impl Fitter<'_> {
    /// Whether a repair may wrap or unwrap a value.
    pub(super) fn may_renest(&self) -> bool {
        self.may_repair() && self.settings.mending == Mending::default()
    }

    /// The place of a value in the answer at `root` whose closer could as well belong elsewhere.
    #[inline]
    pub(super) fn doubtful_nesting(&self, root: NodeId) -> Option<Range<usize>> {
        if !self.settings.mending.moved_closers() {
            return None;
        }
        let nesting = Nesting { graph: self.graph, mending: self.settings.mending };
        nesting.doubt(self.value(root), &Some(vec![ROOT])).map(Cursor::span)
    }

    #[cold]
    pub(super) fn reject_nesting(&mut self, span: Range<usize>) {
        let found = "some that can be mended in two ways";
        self.report(Code::Malformed, span, &At::root(), &|_| {
            Issue::mismatch(Code::Malformed, "brackets that match", found)
        });
    }
}

struct Nesting<'a> {
    graph: &'a TypeGraph,
    mending: Mending,
}

impl Nesting<'_> {
    fn any(&self, wanted: &Wanted, test: &dyn Fn(&Ty) -> bool) -> bool {
        let passes = |ty: &Ty| matches!(ty.form, Form::Any) || test(ty);
        let Some(types) = wanted else { return true };
        types.iter().any(|&id| self.graph.any_branch(id, &passes))
    }

    /// What may stand as `child` in a container of kind `holder`, whichever branch that is.
    fn wanted_in(&self, wanted: &Wanted, holder: Kind, child: Cursor<'_>) -> Wanted {
        let inner = std::cell::RefCell::new(Vec::new());
        let is_free = self.any(wanted, &|ty| {
            let mut inner = inner.borrow_mut();
            match (&ty.form, holder) {
                (Form::List(list), Kind::Array) => {
                    let places =
                        ty.tuple().map_or(usize::MAX, <[_]>::len).min(list.prefix.len() + 1);
                    for index in 0..places {
                        inner.push(list.item_at(index));
                    }
                }
                (Form::Object(object), Kind::Object) => {
                    if let Some(ty) = member_type(object, child.key()) {
                        inner.push(ty);
                    }
                }
                _ => {}
            }
            false
        });
        let mut inner = inner.into_inner();
        inner.sort_unstable();
        inner.dedup();
        (!is_free).then_some(inner)
    }

    fn could_hold(&self, wanted: &Wanted, holder: Kind, child: Cursor<'_>) -> bool {
        let inner = self.wanted_in(wanted, holder, child);
        // Any field may be written as null, to say that it is absent.
        self.any(&inner, &|ty| {
            ty.takes(child.kind()) || holder == Kind::Object && child.kind() == Kind::Null
        })
    }

    /// A value in `value` whose place is in doubt.
    fn doubt<'t>(&self, value: Cursor<'t>, wanted: &Wanted) -> Option<Cursor<'t>> {
        let Mending { supplied_closer, dropped_closer, .. } = self.mending;
        let kind = value.kind();
        let after = value.reply[value.span().end..].trim_start();
        // `{"a": [1}` may have an opener too many, and `{"a": 1]}` or `[1, 2]]` one too few.
        let may_be_bare = || {
            kind == Kind::Array
                && value
                    .only_child()
                    .is_some_and(|only| self.any(wanted, &|ty| ty.takes(only.kind())))
        };
        let may_be_listed =
            || after.starts_with(']') && self.could_hold(wanted, Kind::Array, value);
        let is_closed =
            value.reply[..value.span().end].ends_with(if kind == Kind::Array { ']' } else { '}' });
        let other = if kind == Kind::Array { Kind::Object } else { Kind::Array };
        let may_be_other = || {
            kind.is_container()
                && value.children().len() == 0
                && self.any(wanted, &|ty| ty.takes(other))
        };
        if supplied_closer && !is_closed && (may_be_bare() || may_be_other())
            || dropped_closer && may_be_listed()
        {
            return Some(value);
        }
        let mut children = value.children().peekable();
        while let Some(child) = children.next() {
            let inner = self.wanted_in(wanted, kind, child);
            let is_in_doubt = child.kind() == kind
                && match children.peek() {
                    // In `[[1, 2]`, the closer that is missing may be the inner one, before the 2.
                    None => {
                        supplied_closer && self.may_have_ended_sooner(child, &inner, value, wanted)
                    }
                    // In `[[1], 2]]`, the closer that is spare may be the inner one.
                    Some(&next) => {
                        dropped_closer
                            && self.could_hold(&inner, kind, next)
                            && (kind == Kind::Array || child.get(next.key()).is_none())
                    }
                };
            if is_in_doubt {
                return Some(child);
            }
            if let Some(doubt) = self.doubt(child, &inner) {
                return Some(doubt);
            }
        }
        None
    }

    fn may_have_ended_sooner(
        &self,
        inner: Cursor<'_>,
        inner_types: &Wanted,
        outer: Cursor<'_>,
        outer_types: &Wanted,
    ) -> bool {
        let Some(last) = inner.children().last() else { return inner.kind() == Kind::Array };
        if inner.kind() == Kind::Array {
            return self.could_hold(outer_types, Kind::Array, last);
        }
        let may_lack = |ty: &Ty| {
            ty.object().is_some_and(|object| {
                !object.fields.iter().any(|field| field.required && field.name == last.key())
            })
        };
        inner.children().len() > 1
            && outer.get(last.key()).is_none()
            && self.could_hold(outer_types, Kind::Object, last)
            && self.any(inner_types, &may_lack)
    }
}

pub(super) fn member_type(object: &Object, key: &str) -> Option<TyId> {
    match (object.spellings.find(key), object.rest_for(key)) {
        (Some((index, _)), _) => Some(object.fields[index].ty),
        (None, Rest::Keep(entry)) => Some(entry),
        (None, _) => None,
    }
}
