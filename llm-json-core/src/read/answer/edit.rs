//! Replacing, removing and appending parts. Each keeps the origin of the part that it puts in.

use super::node::Node;

impl Node {
    pub(crate) fn at_mut(&mut self, path: &[usize]) -> &mut Self {
        path.iter().fold(self, |node, &index| &mut node.children[index])
    }

    /// Puts `part` in the place at `path`. It is about the same piece as the value that was there.
    pub(crate) fn replace(&mut self, path: &[usize], mut part: Self) {
        let place = self.at_mut(path);
        if let (Some(piece), None) = (place.origin.piece, part.origin.piece) {
            part.set_piece(piece);
        }
        *place = Self { key: std::mem::take(&mut place.key), is_item: place.is_item, ..part };
    }

    /// Takes out the value at `path`, which moves those after it. The root stays.
    pub(crate) fn remove(&mut self, path: &[usize]) {
        if let Some((&last, holder)) = path.split_last() {
            self.at_mut(holder).children.remove(last);
        }
    }

    /// Adds `part` as the last member of the object at `path`.
    pub(crate) fn append(&mut self, path: &[usize], mut part: Self) {
        let holder = self.at_mut(path);
        if let (Some(piece), None) = (holder.origin.piece, part.origin.piece) {
            part.set_piece(piece);
        }
        holder.children.push(part);
    }

    pub(crate) fn set_piece(&mut self, piece: usize) {
        self.origin.piece = Some(piece);
        for child in &mut self.children {
            child.set_piece(piece);
        }
    }
}
