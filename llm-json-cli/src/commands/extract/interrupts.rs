//! Ctrl-C, a request to terminate, and a terminal that is closed.

use signal_hook::consts::{SIGINT, SIGTERM};
use std::cell::Cell;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

pub struct Interrupts {
    is_raised: Arc<AtomicBool>,
    seen: Cell<usize>,
}

impl Interrupts {
    /// From now on they are counted, and do not end the process.
    pub fn catch() -> io::Result<Self> {
        let is_raised = Arc::default();
        for signal in [SIGINT, SIGTERM] {
            signal_hook::flag::register(signal, Arc::clone(&is_raised))?;
        }
        // `nohup` takes the terminal away, and a run under it is meant to go on.
        #[cfg(unix)]
        if io::IsTerminal::is_terminal(&io::stderr()) {
            signal_hook::flag::register(signal_hook::consts::SIGHUP, Arc::clone(&is_raised))?;
        }
        Ok(Self { is_raised, seen: Cell::new(0) })
    }

    /// How many there have been. Those that came since the last look count as one.
    pub fn count(&self) -> usize {
        let is_new = self.is_raised.swap(false, Ordering::Relaxed);
        self.seen.set(self.seen.get() + usize::from(is_new));
        self.seen.get()
    }
}
