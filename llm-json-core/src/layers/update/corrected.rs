//! The result of an update that a person has corrected, which still has its hidden keys.

use super::rewrite::{align_by_position, rewritten};
use super::stored::Stored;
use crate::base::outcome::Rejection;
use crate::model::record::Record;
use crate::read::answer::{Kind, Node, align};
use crate::read::decode::Options;
use crate::schema::ROOT;
use serde::de::DeserializeOwned;

impl Record {
    /// The value of this run's `corrected` answer, and what `read` made of the keys that its schema has.
    pub(crate) fn read_corrected<T: DeserializeOwned>(
        &self,
        corrected: &Node,
        options: &Options,
        read: impl Fn(&Node, &Options) -> Result<(T, Node), Rejection>,
    ) -> Result<(T, Node), Rejection> {
        let Some(current) = &self.current else { return read(corrected, options) };
        let graph = options.graph();
        let corrected = Stored::unchecked(corrected.clone(), graph);
        let (_, fitted) = read(&corrected.root, options)?;
        let mut result = fitted.clone().typed(graph, ROOT);
        let options = &options.rereading();
        // The form of a failed run has only what the model was shown.
        if self.answer.is_none()
            && let Ok(stored) = Stored::new(current, options)
        {
            let (result, _) = rewritten(&stored.root, result, graph);
            return Ok((stored.value_of(&result, options)?, fitted));
        }
        inherit_serials(&corrected.root, &mut result);
        Ok((corrected.value_of(&result, options)?, fitted))
    }
}

/// Tells each value of `repaired` which value of `written` it is.
fn inherit_serials(written: &Node, repaired: &mut Node) {
    repaired.serial = written.serial;
    let partners = match (written.kind, repaired.kind) {
        (Kind::Object, Kind::Object) => align(written, repaired, &|_| false),
        _ => align_by_position(written, repaired),
    };
    for (child, partner) in std::iter::zip(&written.children, partners) {
        if let Some(position) = partner {
            inherit_serials(child, &mut repaired.children[position]);
        }
    }
}
