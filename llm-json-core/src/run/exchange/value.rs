//! The exchange for one value: a [`Dialogue`], and the little that needs the caller's type.

use super::dialogue::Dialogue;
use super::reading::Reading;
use super::traits::{Exchange, Untyped};
#[cfg(feature = "stream")]
use super::watch::Watch;
use crate::base::options::Mode;
use crate::base::outcome::{Parsed, Rejection};
use crate::base::reply::{Reply, Viewable};
use crate::base::tree::Cursor;
use crate::model::conversation::Question;
use crate::read::answer::Node;
use crate::read::decode::{Decoder, Options};
#[cfg(feature = "stream")]
use crate::read::stream::StreamReader;
use crate::run::retry::{Remarks, Verdict};
use crate::schema::ROOT;
use serde::de::DeserializeOwned;
use std::marker::PhantomData;

pub(crate) struct ValueExchange<T> {
    pub(crate) dialogue: Dialogue,
    output: PhantomData<fn() -> T>,
}

impl<T: DeserializeOwned> ValueExchange<T> {
    pub(crate) fn new(dialogue: Dialogue) -> Self {
        Self { dialogue, output: PhantomData }
    }

    /// Takes an answer that was put together from the pieces of a long source.
    pub(crate) fn adopt(&mut self, root: Node, remarks: Remarks) -> Reading<T> {
        Reading::built(|build| self.dialogue.adopt(root, remarks, build))
    }

    fn decoder(&self) -> Decoder<T> {
        Decoder::with_options(self.dialogue.reader.options.clone())
    }

    fn is_plain(&self) -> bool {
        self.dialogue.asks_whole() && self.dialogue.reader.is_plain()
    }

    /// Reads a reply that has only its rules to pass, with no tree unless one is to be kept.
    /// `decode` shows its argument the value's JSON.
    fn read_plain(
        &mut self,
        reply: &Reply,
        attempt: usize,
        decode: impl FnOnce(&mut dyn FnMut(Cursor<'_>)) -> Result<Parsed<T>, Rejection>,
    ) -> Reading<T> {
        let reader = &self.dialogue.reader;
        let mut root = None;
        let result = decode(&mut |value| {
            if reader.keeps_answer {
                root = Some(Node::of(value, attempt).typed(reader.options.graph(), ROOT));
            }
        });
        let reading = match result {
            Ok(Parsed { value, repairs }) => reader.accepted(root, repairs).map(|()| value),
            Err(rejection) => Err(rejection).into(),
        };
        self.dialogue.note_whole(reply, attempt);
        reading
    }
}

impl<T: DeserializeOwned> Exchange<T> for ValueExchange<T> {
    fn open(&mut self, last: Option<&Rejection>) -> Question {
        self.dialogue.open(last)
    }

    fn review(&mut self, rejection: &Rejection) -> Verdict {
        self.dialogue.review(rejection)
    }

    fn follow_up(&mut self, rejection: &Rejection, aborted: bool) -> Question {
        self.dialogue.follow_up(rejection, aborted)
    }

    fn read(&mut self, reply: &Reply, attempt: usize) -> Reading<T> {
        if self.is_plain() {
            let decoder = self.decoder();
            return self
                .read_plain(reply, attempt, |show| decoder.decode_with(reply.view(), None, show));
        }
        let options = self.dialogue.reader.options.clone();
        Reading::built(|build| self.dialogue.read(&options, reply, attempt, build))
    }

    #[cfg(feature = "stream")]
    fn read_streamed(
        &mut self,
        reply: &Reply,
        attempt: usize,
        stream: StreamReader<T>,
    ) -> Reading<T> {
        let mut options = self.dialogue.reader.options.clone();
        // A stream that just stops has lost its end in transit, which salvage must not paper over.
        let may_have_dropped = reply.finish.is_none() && options.mode == Mode::Salvage;
        if self.is_plain() && !may_have_dropped {
            return self.read_plain(reply, attempt, |show| stream.finish_with(reply.finish, show));
        }
        if may_have_dropped && options.draft(reply.view()).is_some_and(|draft| draft.is_cut_off) {
            options.mode = Mode::Safe;
        }
        if stream.is_aborted()
            && let Err(rejection) = stream.finish(reply.finish)
        {
            self.dialogue.note_whole(reply, attempt);
            return Err(rejection).into();
        }
        Reading::built(|build| self.dialogue.read(&options, reply, attempt, build))
    }

    #[cfg(feature = "stream")]
    fn watch(&self) -> Watch<T> {
        if !self.dialogue.asks_whole() {
            return Watch::Part;
        }
        // Parts can be kept only from a reply that was read to its end.
        let prompts = &self.dialogue.prompter.prompts;
        let keeps_parts = prompts.salvages_last
            || prompts.targeted == Some(true)
            || self.dialogue.reader.guard.awaits_values();
        let reader =
            self.decoder().stream().early_abort(!prompts.reads_streams_out && !keeps_parts);
        Watch::Value(Box::new(reader.with_events()))
    }

    fn restore(&mut self, answer: &str) -> Option<T> {
        let reader = &mut self.dialogue.reader;
        let mut options = reader.options.rereading();
        // An answer that was put together from several replies may be longer than any one.
        options.limits.bytes = options.limits.bytes.max(answer.len());
        Some(
            Reading::built(|build| reader.restore(&options, answer.view(), build))
                .result
                .ok()?
                .value,
        )
    }

    fn salvage(&mut self) -> Option<(usize, Reading<T>)> {
        let Dialogue { reader, salvageable, .. } = &mut self.dialogue;
        let options = Options { mode: Mode::Salvage, ..reader.options.clone() };
        let size = |reply: &Reply| {
            Some(options.answer(reply.view(), None).ok()?.value(&reply.text).size())
        };
        let sizes = salvageable
            .iter()
            .enumerate()
            .filter_map(|(index, (_, reply))| Some((size(reply)?, index)));
        let (attempt, reply) = salvageable.remove(sizes.max()?.1);
        Some((
            attempt,
            Reading::built(|build| reader.salvage(&options, reply.view(), attempt, build)),
        ))
    }

    fn for_opinion(&self) -> Option<Untyped> {
        Some(Box::new(ValueExchange::new(self.dialogue.for_opinion())))
    }
}
