//! The form of a question: what it asks for, and how a reply with only some parts is read.

use super::reader::Reader;
use crate::base::outcome::{Issue, Rejection};
use crate::base::reply::View;
use crate::model::prompt::{AskedPart, PartsForm, RepairPrompt};
use crate::read::decode::{self, Options};
#[cfg(feature = "sources")]
use crate::run::retry::Rows;
use crate::run::retry::{Merged, Rejected, Rest, Targets};
use crate::schema::Schema;

/// What the latest question asks for.
#[derive(Default)]
pub(super) enum Asked {
    /// The whole answer, for the first time or with the old one in sight.
    #[default]
    Whole,
    /// An answer that is one scalar, afresh.
    Scalar(Box<AskedPart>),
    /// Some fields, afresh. A model may send the `items` that hold them in their place.
    Fields {
        fields: Box<Targets>,
        items: Option<Box<Targets>>,
        scope: Scope,
    },
    /// Some items or fields, with their old values in sight.
    Parts(Box<Targets>),
    Rest(Box<Rest>),
    /// The items of rows that a list left out.
    #[cfg(feature = "sources")]
    Rows(Box<Rows>),
}

/// How much a question about fields shows, and how much it has the model write.
pub(super) enum Scope {
    /// All the sources, and the fields alone.
    Fields,
    /// All the sources, and the whole answer under the first request's schema.
    WholeAnswer,
    /// These lines of the sources, and the fields alone.
    Passage(String),
}

/// What the reply to a question about parts is.
pub(super) enum PartsReply {
    Merged(Merged),
    /// The parts break rules, as this rejection of the reply says.
    MergedWithFaults(Merged, Rejection),
    /// The rest of an answer was joined to its start, and still does not reach its end.
    CutOffAgain(Box<Rejected>),
    Whole,
    Unusable(Rejection),
}

impl Asked {
    pub(super) fn is_whole(&self) -> bool {
        matches!(self, Self::Whole | Self::Scalar(_))
    }

    /// The parts that it asks for, if it does.
    pub(super) fn targets(&self) -> Option<&Targets> {
        match self {
            Self::Fields { fields: targets, .. } | Self::Parts(targets) => Some(targets),
            _ => None,
        }
    }

    /// Whether it asked for one value or part alone, and that is still at fault.
    pub(super) fn has_failed(&self, issues: &[Issue]) -> bool {
        matches!(self, Self::Scalar(_))
            || self.targets().is_some_and(|parts| parts.hold_any(issues))
    }

    pub(super) fn schema<'a>(&'a self, whole: &'a Schema) -> &'a Schema {
        match self {
            #[cfg(feature = "sources")]
            Self::Rows(rows) => rows.schema(),
            Self::Fields { scope: Scope::WholeAnswer, .. } => whole,
            _ => self.targets().map_or(whole, Targets::schema),
        }
    }

    pub(super) fn passage(&self) -> Option<&str> {
        match self {
            Self::Fields { scope: Scope::Passage(lines), .. } => Some(lines),
            _ => None,
        }
    }

    pub(super) fn put_in<'a>(&'a self, prompt: &mut RepairPrompt<'a>, whole: &'a Schema) {
        prompt.parts_form = match self {
            Self::Fields { scope: Scope::WholeAnswer, .. } => PartsForm::AfreshInWholeAnswer,
            Self::Fields { fields, .. } if fields.are_fields_of_short_answer() => {
                PartsForm::AfreshInWholeFormat
            }
            Self::Scalar(_) | Self::Fields { .. } => PartsForm::Afresh,
            _ => PartsForm::Shown,
        };
        prompt.parts = self.targets().map(|targets| (targets.asked(), targets.schema()));
        prompt.whole_with_gaps = self.targets().and_then(Targets::whole_with_gaps);
        prompt.keys = self.targets().map_or(&[], Targets::keys);
        match self {
            Self::Scalar(part) => prompt.parts = Some((std::slice::from_ref(part), whole)),
            Self::Rest(rest) => prompt.rest = Some(rest.asked(&whole.0)),
            #[cfg(feature = "sources")]
            Self::Rows(rows) => prompt.rows = Some((rows.asked(), rows.schema())),
            Self::Whole | Self::Fields { .. } | Self::Parts(_) => {}
        }
    }

    /// Reads the reply to `attempt`, trying the form that was asked for first.
    pub(super) fn read(
        &self,
        options: &Options,
        reader: &mut Reader,
        reply: View<'_>,
        attempt: usize,
    ) -> PartsReply {
        match self {
            Self::Whole | Self::Scalar(_) => PartsReply::Whole,
            Self::Fields { fields, items, .. } => {
                read_parts(fields, items.as_deref(), options, reader, reply, attempt)
            }
            Self::Parts(parts) => read_parts(parts, None, options, reader, reply, attempt),
            Self::Rest(rest) => read_rest(rest, options, reader, reply, attempt),
            #[cfg(feature = "sources")]
            Self::Rows(rows) => read_rows(rows, options, reader, reply, attempt),
        }
    }
}

fn read_rest(
    rest: &Rest,
    options: &Options,
    reader: &mut Reader,
    reply: View<'_>,
    attempt: usize,
) -> PartsReply {
    let Some((joined, doubts)) = rest.join(options, reply, attempt) else {
        return PartsReply::Whole;
    };
    for doubt in doubts {
        reader.remarks.add(doubt);
    }
    if !joined.is_whole() {
        return PartsReply::CutOffAgain(Box::new(joined));
    }
    PartsReply::Merged(Merged { root: joined.root, repairs: joined.repairs })
}

#[cfg(feature = "sources")]
fn read_rows(
    rows: &Rows,
    options: &Options,
    reader: &mut Reader,
    reply: View<'_>,
    attempt: usize,
) -> PartsReply {
    let whole = Rejected::in_reply(options, reply, attempt);
    if let Some(whole) = &whole
        && rows.is_repeated_in(&whole.root)
        && reader.earlier.is_held_by(&whole.root)
    {
        return PartsReply::Whole;
    }
    match rows.merge(reply, whole.as_ref(), attempt, &reader.source_check.pieces) {
        Ok((merged, unreached)) => {
            if let Some(asked) = &mut reader.rows {
                asked.forget(unreached);
            }
            let root = merged.root.typed(options.graph(), crate::schema::ROOT);
            PartsReply::Merged(Merged { root, ..merged })
        }
        Err(rejection) => PartsReply::Unusable(rejection),
    }
}

/// A model may send the `wider` parts in place of those that were `asked` for.
fn read_parts(
    asked: &Targets,
    wider: Option<&Targets>,
    options: &Options,
    reader: &mut Reader,
    reply: View<'_>,
    attempt: usize,
) -> PartsReply {
    let merge = |targets: &Targets, parts: Merged, faults: Option<Rejection>| match (
        targets.merge(reply.text, parts),
        faults,
    ) {
        (Ok(merged), None) => PartsReply::Merged(merged),
        (Ok(merged), Some(faults)) => PartsReply::MergedWithFaults(merged, faults),
        (Err(_), Some(rejection)) | (Err(rejection), None) => PartsReply::Unusable(rejection),
    };
    let rejection = match asked.read(reply, attempt) {
        Ok(parts) => return merge(asked, parts, None),
        Err(rejection) => rejection,
    };
    if decode::withheld(reply).is_some() {
        return PartsReply::Unusable(rejection);
    }
    let forms = || std::iter::once(asked).chain(wider);
    let whole = Rejected::in_reply(options, reply, attempt);
    if let Some(whole) = &whole
        && let Some((parts, doubts)) = asked.read_among_others(whole)
    {
        for doubt in doubts {
            reader.remarks.add(doubt);
        }
        return merge(asked, parts, asked.hold_any(&whole.issues).then_some(rejection));
    }
    let whole = whole.map(|whole| whole.root);
    let whole =
        whole.filter(|root| root.ty.is_some() && !forms().any(|form| form.are_named_in(root)));
    if whole.as_ref().is_some_and(|root| reader.earlier.is_held_by(root)) {
        return PartsReply::Whole;
    }
    if let Some(parts) = asked.read_in_place(reply, attempt) {
        return merge(asked, parts, None);
    }
    for (index, form) in forms().enumerate() {
        // The first was read above.
        if index > 0
            && let Ok(parts) = form.read(reply, attempt)
        {
            return merge(form, parts, None);
        }
        if let Some(parts) = form.read_faulty(reply, attempt) {
            return merge(form, parts, Some(rejection));
        }
        if let Some((part, is_faulty)) = form.read_only_part(reply, attempt) {
            return merge(form, part, is_faulty.then_some(rejection));
        }
    }
    // It is a whole that has lost something, and the model should hear what.
    if whole.is_some() { PartsReply::Whole } else { PartsReply::Unusable(rejection) }
}
