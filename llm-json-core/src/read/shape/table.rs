//! Turns a table into the list of objects that it stands for, which is then fitted like any other.
//! The header that the model wrote gives the keys, so a column is repaired or refused as a key is.

use super::Fitter;
use super::findings::At;
use crate::base::outcome::Code;
use crate::base::table::HashSet;
use crate::base::tree::{Cursor, Kind, Node, NodeId, Slice, Tree};
use crate::schema::{Object, TyId, TypeGraph};

/// A column's name is read again in each row, so a longer one would cost their product.
const MAX_NAME_BYTES: usize = 128;

/// The first row of a table.
pub(crate) struct Header(Vec<Column>);

struct Column {
    key: Slice,
    /// The field that it is the first to name.
    field: Option<usize>,
    /// A cell cannot be left out, so null stands for that.
    is_absent_if_null: bool,
}

impl Header {
    /// `first` as the header over items of the type `row`, if it is all names and has one of theirs.
    pub(crate) fn of(first: Cursor<'_>, row: &Object, graph: &TypeGraph) -> Option<Self> {
        let mut columns = Vec::new();
        let mut named = HashSet::default();
        let mut has_repeat = false;
        for cell in first.children() {
            let name = cell.as_str()?;
            if name.len() > MAX_NAME_BYTES && row.field(name).is_none() {
                return None;
            }
            let found = row.spellings.find(name).map(|(index, _)| index);
            let field = found.filter(|&index| named.insert(index));
            has_repeat |= field != found;
            let is_absent_if_null =
                field.is_some_and(|index| graph.is_absent_if_null(&row.fields[index]));
            columns.push(Column { key: cell.node().body, field, is_absent_if_null });
        }
        // A null must be seen to contradict another cell of its field.
        for column in &mut columns {
            column.is_absent_if_null &= !has_repeat;
        }
        (first.kind() == Kind::Array && !named.is_empty()).then_some(Self(columns))
    }

    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    /// The field of the cell at `index` in each row.
    pub(crate) fn field_at(&self, index: usize) -> Option<usize> {
        self.0.get(index)?.field
    }

    /// Adds the object that `row` stands for.
    pub(crate) fn add_object(&self, tree: &mut Tree, row: NodeId) -> NodeId {
        let mut members = Vec::with_capacity(self.len());
        for (column, cell) in std::iter::zip(&self.0, tree.at("", row).children()) {
            if cell.kind() != Kind::Null || !column.is_absent_if_null {
                members.push(Node { key: column.key, ..*cell.node() });
            }
        }
        tree.build(Kind::Object, &members, tree[row].span)
    }
}

impl Fitter<'_> {
    /// The list of items that `node` stands for, which is itself unless it has a header. A row that
    /// cannot be an object stays a list, and is [refused](Self::stray_row) in its place.
    #[inline(never)]
    pub(super) fn decode_table(&mut self, node: NodeId, row: &Object, at: &At<'_>) -> NodeId {
        let span = self.tree[node].span;
        let rows = self.value(node).children().ids();
        let Some((&first, rows)) = rows.split_first() else { return node };
        if rows.is_empty() {
            // `[["Ann", "name"]]` may be an item with no header.
            let is_empty = self.is_unfinished(first) || names_only_fields(self.value(first), row);
            return if is_empty { self.tree.build(Kind::Array, &[], span) } else { node };
        }
        let Some(mut header) = Header::of(self.value(first), row, self.graph) else { return node };
        // The repair that drops such a cell must not span all the way back to the header.
        for column in &mut header.0 {
            if column.field.is_none() {
                let name = self.tree.text(self.reply, column.key).to_owned();
                column.key = self.tree.own(&name);
            }
        }
        let mut items = Vec::with_capacity(rows.len());
        for (index, &cells) in rows.iter().enumerate() {
            let len = self.value(cells).children().len();
            let may_grow = index + 1 == rows.len() && self.is_unfinished(cells);
            let is_row = self.tree[cells].kind == Kind::Array
                && (len == header.len() || len < header.len() && may_grow)
                && !self.has_empty_cell(cells);
            if !is_row {
                items.push(self.tree[cells]);
                continue;
            }
            let at = &at.index(index);
            self.refuse_remark(cells, None, at);
            // It may start another table, whose columns are in another order.
            if names_only_fields(self.value(cells), row) {
                let found = "the names of the columns again".to_owned();
                self.query("one header row", found, self.value(cells).span(), at);
            } else if self.value(cells).children().all(is_dashes) {
                let found = "a line of dashes".to_owned();
                self.query("a row of values", found, self.value(cells).span(), at);
            }
            let object = header.add_object(self.tree, cells);
            items.push(self.tree[object]);
        }
        self.tree.build(Kind::Array, &items, span)
    }

    /// Whether the row `node` has a comma with no cell before it. The parser drops such a comma, which
    /// would move the later cells into other columns.
    fn has_empty_cell(&self, node: NodeId) -> bool {
        let row = self.value(node);
        let mut from = row.span().start;
        for (index, cell) in row.children().enumerate() {
            let gap = self.reply.get(from..cell.span().start).unwrap_or_default();
            if gap.matches(',').count() > usize::from(index > 0) {
                return true;
            }
            from = cell.span().end;
        }
        false
    }

    /// Whether the reply stops in the list `node`, which the model was still writing.
    fn is_unfinished(&self, node: NodeId) -> bool {
        let list = self.value(node);
        let written = &self.reply[list.span()];
        let last_end = list.children().last().map_or(list.span().start + 1, |last| last.span().end);
        let tail = self.reply.get(last_end..list.span().end).unwrap_or_default();
        // A string that was cut off may end in a bracket.
        let is_in_string = tail.trim_start_matches([',', ' ', '\n']).starts_with(['"', '\'']);
        written.starts_with('[')
            && (is_in_string || !written.ends_with([']', '}', '］', '｝']))
            && !self.settings.mending.supplied_closer
    }

    /// Refuses an item of a table that is neither an object nor a row under its header.
    #[cold]
    pub(super) fn stray_row(&mut self, node: NodeId, id: TyId, at: &At<'_>) {
        self.reject(Code::WrongType, node, at, &|this| {
            let header = this.graph[id].object().map(|row| this.graph.header(row));
            let expected = format!(
                "the header row {} first, and in each other row one cell for each column",
                header.unwrap_or_default()
            );
            (expected, this.value(node).describe())
        });
    }
}

fn names_only_fields(cells: Cursor<'_>, row: &Object) -> bool {
    cells.kind() == Kind::Array
        && cells.children().len() > 0
        && cells.children().all(|cell| cell.as_str().is_some_and(|name| row.declares(name)))
}

/// Whether `cell` could be part of the line under a Markdown table's header.
fn is_dashes(cell: Cursor<'_>) -> bool {
    let text = cell.as_str().unwrap_or_default().trim();
    let dashes = text.trim_matches(':');
    text.len() > 1 && !dashes.is_empty() && dashes.bytes().all(|byte| byte == b'-')
}
