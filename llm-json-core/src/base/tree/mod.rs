//! A flat tree of JSON values that borrows the reply and keeps numbers as written.
//!
//! Siblings are linked, so wrapping, unwrapping or dropping a value rewrites one node in place.

mod compare;
mod cursor;
mod de;

pub use cursor::Cursor;
pub use de::DeError;

use std::cell::Cell;
use std::ops::Range;

pub(crate) type NodeId = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    Null,
    False,
    True,
    Integer,
    Float,
    String,
    /// Unquoted text, which the schema may show to be a string or a number.
    Bare,
    Array,
    Object,
}

impl Kind {
    pub(crate) fn number(integer: bool) -> Self {
        if integer { Self::Integer } else { Self::Float }
    }

    pub(crate) fn is_container(self) -> bool {
        matches!(self, Self::Array | Self::Object)
    }

    pub(crate) fn is_number(self) -> bool {
        matches!(self, Self::Integer | Self::Float)
    }

    pub(crate) fn is_text(self) -> bool {
        matches!(self, Self::String | Self::Bare)
    }
}

/// A stretch of the reply, of the tree's own text, or of a container's children.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Slice {
    pub(crate) start: u32,
    pub(crate) len: u32,
}

/// Set in a slice's start where it counts into the tree's own text.
const OWNED: u32 = 1 << 31;

impl Slice {
    #[inline]
    pub(crate) fn new(range: Range<usize>) -> Self {
        Self { start: range.start as u32, len: (range.end - range.start) as u32 }
    }

    #[inline]
    pub(crate) fn range(self) -> Range<usize> {
        self.start as usize..self.start as usize + self.len as usize
    }

    #[inline]
    pub(crate) fn is_in_reply(self) -> bool {
        self.start & OWNED == 0
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Node {
    pub(crate) kind: Kind,
    /// Set on an unknown key that serde must not take as an alias, since its rules have not run.
    pub(crate) must_be_ignored: bool,
    /// Set on a number that was made a string for serde, so that `1.0` still equals `1.00`.
    pub(crate) is_decimal: bool,
    /// The key, for a member of an object.
    pub(crate) key: Slice,
    /// A scalar's text, or a container's first child and number of children.
    pub(crate) body: Slice,
    /// Where the value stands in the reply.
    pub(crate) span: Slice,
    pub(crate) next: NodeId,
}

impl Node {
    #[inline]
    pub(crate) fn new(kind: Kind, body: Slice, span: Slice) -> Self {
        Self {
            kind,
            must_be_ignored: false,
            is_decimal: false,
            key: Slice::default(),
            body,
            span,
            next: 0,
        }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Tree {
    pub(crate) nodes: Vec<Node>,
    /// Text that is not in the reply as such: decoded strings and corrected spellings.
    pub(crate) owned: String,
    /// Whether any node was [`Kind::Bare`], so that a clean reply need not be searched for one.
    pub(crate) has_bare_text: bool,
}

/// A thread keeps a tree's buffers for its next read, up to this many bytes of each.
const MAX_SPARE_BYTES: usize = 1 << 20;

thread_local! {
    static SPARE: Cell<Tree> = const { Cell::new(Tree { nodes: Vec::new(), owned: String::new(), has_bare_text: false }) };
}

impl Tree {
    /// An empty tree, with the buffers of the last one that this thread was done with.
    #[inline]
    pub(crate) fn recycled() -> Self {
        SPARE.try_with(Cell::take).unwrap_or_default()
    }

    #[inline]
    pub(crate) fn recycle(mut self) {
        if (self.nodes.capacity() * size_of::<Node>()).max(self.owned.capacity()) <= MAX_SPARE_BYTES
        {
            self.clear();
            let _ = SPARE.try_with(|spare| spare.set(self));
        }
    }

    /// An owned slice starts past the end of any reply, so one check of bounds tells the two apart.
    #[inline(always)]
    pub(crate) fn text<'t>(&'t self, reply: &'t str, slice: Slice) -> &'t str {
        reply.get(slice.range()).unwrap_or_else(|| self.owned_text(slice))
    }

    /// As [`Self::text`], without the cost of checking for character boundaries.
    #[inline(always)]
    pub(crate) fn bytes<'t>(&'t self, reply: &'t str, slice: Slice) -> &'t [u8] {
        reply.as_bytes().get(slice.range()).unwrap_or_else(|| self.owned_text(slice).as_bytes())
    }

    #[cold]
    fn owned_text(&self, slice: Slice) -> &str {
        &self.owned[Slice { start: slice.start ^ OWNED, ..slice }.range()]
    }

    #[inline]
    pub(crate) fn push(&mut self, node: Node) -> NodeId {
        self.nodes.push(node);
        (self.nodes.len() - 1) as NodeId
    }

    pub(crate) fn own(&mut self, text: &str) -> Slice {
        let start = self.owned.len();
        self.owned.push_str(text);
        self.owned_since(start)
    }

    /// The text appended to [`Self::owned`] since it was `start` bytes long.
    pub(crate) fn owned_since(&self, start: usize) -> Slice {
        let slice = Slice::new(start..self.owned.len());
        Slice { start: slice.start | OWNED, ..slice }
    }

    /// Gives `id` the content of `value`, keeping its key and its place among its siblings.
    pub(crate) fn replace(&mut self, id: NodeId, value: Node) {
        self[id] = Node { key: self[id].key, next: self[id].next, ..value };
    }

    /// Makes `children` the children of `parent`.
    pub(crate) fn relink(&mut self, parent: NodeId, children: &[NodeId]) {
        for pair in children.windows(2) {
            self[pair[0]].next = pair[1];
        }
        let start = children.first().copied().unwrap_or_default();
        self[parent].body = Slice { start, len: children.len() as u32 };
    }

    /// Adds a container of copies of `children`.
    pub(crate) fn build(&mut self, kind: Kind, children: &[Node], span: Slice) -> NodeId {
        let parent = self.push(Node::new(kind, Slice::default(), span));
        let mut ids = Vec::with_capacity(children.len());
        for &child in children {
            ids.push(self.push(child));
        }
        self.relink(parent, &ids);
        parent
    }

    /// Copies `value` here. With a `span`, the value comes from another text, and every node of it
    /// is placed at that span of the reply.
    pub(crate) fn graft(&mut self, value: Cursor<'_>, span: Option<Slice>) -> NodeId {
        let node = *value.node();
        self.has_bare_text |= node.kind == Kind::Bare;
        let mut carry = |slice: Slice| match span {
            None if slice.is_in_reply() => slice,
            _ => self.own(value.tree.text(value.reply, slice)),
        };
        let key = carry(node.key);
        let body = if node.kind.is_container() { node.body } else { carry(node.body) };
        let id = self.push(Node { key, body, span: span.unwrap_or(node.span), ..node });
        let mut previous: Option<NodeId> = None;
        for child in value.children() {
            let child = self.graft(child, span);
            match previous {
                Some(previous) => self[previous].next = child,
                None => self[id].body.start = child,
            }
            previous = Some(child);
        }
        id
    }

    #[inline]
    pub(crate) fn clear(&mut self) {
        self.nodes.clear();
        self.owned.clear();
        self.has_bare_text = false;
    }
}

impl std::ops::Index<NodeId> for Tree {
    type Output = Node;

    #[inline]
    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id as usize]
    }
}

impl std::ops::IndexMut<NodeId> for Tree {
    #[inline]
    fn index_mut(&mut self, id: NodeId) -> &mut Node {
        &mut self.nodes[id as usize]
    }
}
