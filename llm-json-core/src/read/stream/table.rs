//! Follows a table, so that its rows are shown as the objects that they stand for.

use super::position::{Fit, Place};
use super::watcher::Watcher;
use crate::base::tree::{Cursor, Kind, NodeId};
use crate::read::shape::Header;
use crate::schema::{Object, TyId};

impl<'a> Watcher<'a> {
    /// The type of the innermost frame's items and its fields, if it is a table.
    pub(super) fn row_type(&self) -> Option<(TyId, &'a Object)> {
        self.graph.row_of(&self.graph[self.watch.frame.ty?])
    }

    /// Takes the list that has just closed as the innermost frame's header, if it is that.
    pub(super) fn take_header(&mut self, first: Cursor<'_>) -> bool {
        let frame = &self.watch.frame;
        if frame.children > 0 || frame.header.is_some() {
            return false;
        }
        let Some((_, row)) = self.row_type() else { return false };
        self.watch.header = Header::of(first, row, self.graph);
        if self.watch.header.is_none() {
            return false;
        }
        self.watch.frame.header = Some(first.id);
        self.watch.frame.fit = Fit::Unsure;
        true
    }

    /// The type of `item`, if it is a row under the innermost frame's header.
    pub(super) fn type_as_row(&self, item: Cursor<'_>) -> Option<(TyId, &'a Object)> {
        self.watch.frame.header.filter(|_| item.kind() == Kind::Array)?;
        self.row_type()
    }

    /// The place of the next cell, if the innermost frame is a row.
    #[inline(never)]
    pub(super) fn place_of_cell(&self) -> Option<Place<'a>> {
        let frame = &self.watch.frame;
        let owner = frame.ty.filter(|_| frame.is_row)?;
        let field = self.watch.header.as_ref()?.field_at(frame.children)?;
        Some(Place::of_field(&self.graph.steps(owner)[field]))
    }

    /// Makes an object of the `copy` of `item` in the scratch tree, if that is a whole row.
    pub(super) fn copy_as_object(&mut self, item: Cursor<'_>, copy: NodeId) -> Option<NodeId> {
        let (_, row) = self.type_as_row(item)?;
        let first = item.tree.at(item.reply, self.watch.frame.header?);
        if first.children().len() != item.children().len() {
            return None;
        }
        let scratch = &mut self.watch.scratch;
        let first = scratch.graft(first, None);
        Some(Header::of(scratch.at(item.reply, first), row, self.graph)?.add_object(scratch, copy))
    }
}
