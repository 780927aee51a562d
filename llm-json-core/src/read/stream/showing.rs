//! Which candidate's events are given. None stands that the finished reading could contradict.

use super::event::Event;
use super::watcher::Watcher;

/// The text before each later candidate is read again, up to this much more than the reply has.
const SPARE_REREAD_BYTES: usize = 1 << 20;

/// Which candidate's events are given.
#[derive(Default)]
pub(super) struct Showing {
    /// Where the candidate starts whose events were given last.
    pub(super) start: usize,
    has_events: bool,
    /// The candidate being read gives none.
    is_muted: bool,
    has_begun: bool,
    reread_bytes: usize,
}

impl Watcher<'_> {
    /// A candidate begins after `before`. If that holds an answer, the new one can repeat it or spoil
    /// it but not replace it, so `see [1]` leaves the answer on show.
    pub(super) fn choose_what_to_show(&mut self, before: &str) {
        let showing = &mut self.watch.showing;
        let is_first = !showing.has_begun;
        showing.has_begun = true;
        let can_reread = showing.reread_bytes <= before.len() + SPARE_REREAD_BYTES;
        if !is_first && can_reread {
            showing.reread_bytes += before.len();
            if self.options.answer_so_far(before, *self.settings).is_some() {
                showing.is_muted = true;
                return;
            }
        }
        showing.start = before.len();
        showing.is_muted = !can_reread;
        self.restart();
    }

    /// Voids all that was shown.
    pub(super) fn restart(&mut self) {
        let had_events = std::mem::take(&mut self.watch.showing.has_events);
        if had_events && let Some(events) = &mut self.watch.events {
            events.push(Event::Restart);
        }
    }

    /// Voids what this candidate has shown, and shows no more of it.
    #[cold]
    pub(super) fn withdraw(&mut self) {
        if !self.watch.showing.is_muted {
            self.watch.showing.is_muted = true;
            self.restart();
        }
    }

    /// Gives the event that `make` makes of the path pointed at, if events are being given.
    #[inline(always)]
    pub(super) fn emit(&mut self, make: impl FnOnce(&str) -> Event) {
        if let Some(events) = &mut self.watch.events
            && !self.watch.showing.is_muted
        {
            self.watch.showing.has_events = true;
            events.push(make(&self.watch.path));
        }
    }
}
