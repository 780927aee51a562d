//! What a faulty call asked for that the tools do not have. Its fix must do without, and so may do
//! something else: `refund(dry_run=True)` becomes a real refund.

use super::catalog::Catalog;
use super::entry::Entry;
use crate::base::names::{resembles, words};
use crate::base::outcome::{Code, Doubt, Reason};
use crate::base::path;
use crate::base::text::{excerpt, quoted};
use crate::model::prompt::MAX_ISSUES;
use crate::read::answer::Node;

pub(super) enum Shortfall {
    /// The name of a tool that is not offered.
    Tool(String),
    /// The path of an argument that is not declared, and all the arguments, if they could be read.
    Argument(String, Option<Node>),
}

impl Shortfall {
    pub(super) fn all_in(entry: &Entry) -> Vec<Self> {
        if entry.tool.is_none() && !entry.is_nameless {
            return vec![Self::Tool(entry.call.name.clone())];
        }
        let mut all = Vec::new();
        for fault in &entry.faults {
            if fault.code() == Code::UnknownKey && all.len() < MAX_ISSUES {
                all.push(Self::Argument(fault.path().to_owned(), entry.arguments.clone()));
            }
        }
        all
    }

    /// The doubt about `fix`, unless it asks for the same under the right name.
    pub(super) fn doubt(&self, fix: &Entry, catalog: &Catalog) -> Option<Doubt> {
        let (path, message) = match self {
            Self::Tool(name) if catalog.named(name).is_none() && is_slip(name, &fix.call.name) => {
                return None;
            }
            Self::Tool(name) => {
                ("", format!("a retry put it in place of a call to {}", quoted(name)))
            }
            Self::Argument(path, Some(old)) if is_renamed(path, old, fix.arguments.as_ref()?) => {
                return None;
            }
            Self::Argument(path, _) => (
                &**path,
                format!("a retry dropped the argument {}, which the tool lacks", excerpt(path)),
            ),
        };
        Some(Doubt::new(path, Reason::Changed, message))
    }
}

/// Whether two names are one letter apart. `refund_preview` and `unsubscribe` are no slips.
fn is_slip(written: &str, declared: &str) -> bool {
    strsim::osa_distance(&words(written).concat(), &words(declared).concat()) <= 1
}

/// Whether `new` has an argument named much like the one at `path`, where `old` had none, as when
/// `eur` becomes `euros`.
fn is_renamed(path: &str, old: &Node, new: &Node) -> bool {
    let old = places(old);
    let key = path.rsplit('.').next().unwrap_or(path);
    let had = |place: &str| old.iter().any(|(own, node)| own == place && !node.is_null());
    places(new)
        .iter()
        .any(|(place, node)| !node.is_null() && resembles(key, &node.key) && !had(place))
}

/// Every value in `root`, with its path.
fn places(root: &Node) -> Vec<(String, &Node)> {
    let mut all = vec![(String::new(), root)];
    let mut next = 0;
    while let Some((outer, node)) = all.get(next).cloned() {
        for (index, child) in node.children.iter().enumerate() {
            let mut place = outer.clone();
            if node.is_list() {
                path::push_index(&mut place, index);
            } else {
                path::push_key(&mut place, &child.key);
            }
            all.push((place, child));
        }
        next += 1;
    }
    all
}
