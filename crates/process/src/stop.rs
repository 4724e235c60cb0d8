//! The handle that cancels jobs and sleeps from another thread.

use std::io::{self, PipeReader, PipeWriter, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;

/// Clones share one state. Once fired, it stays fired.
#[derive(Clone, Debug, Default)]
pub struct Stop(Arc<Node>);

#[derive(Debug, Default)]
struct Node {
    state: Mutex<State>,
    changed: Condvar,
    /// Keeps the chain from the root alive when a handle in the middle is dropped.
    _parent: Option<Stop>,
}

#[derive(Debug, Default)]
struct State {
    fired: bool,
    children: Vec<Weak<Node>>,
    /// Holding the read end too means that ringing never raises SIGPIPE.
    bell: Option<(Arc<PipeReader>, PipeWriter)>,
}

impl Stop {
    pub fn new() -> Self {
        Self::default()
    }

    /// A handle that fires when this one does, and can also be fired alone.
    pub fn child(&self) -> Self {
        let mut state = self.state();
        let child = Arc::new(Node {
            state: Mutex::new(State { fired: state.fired, ..State::default() }),
            changed: Condvar::new(),
            _parent: Some(self.clone()),
        });
        state.children.retain(|child| child.strong_count() > 0);
        state.children.push(Arc::downgrade(&child));
        Self(child)
    }

    /// Ends the jobs and sleeps of this handle and its children. It takes a lock, so call it from a thread,
    /// not from a signal handler.
    pub fn fire(&self) {
        let mut state = self.state();
        state.fired = true;
        if let Some((_reader, mut writer)) = state.bell.take() {
            // One byte always fits an empty pipe.
            let _ = writer.write(&[0]);
        }
        self.0.changed.notify_all();
        for child in state.children.drain(..).filter_map(|child| child.upgrade()) {
            Self(child).fire();
        }
    }

    pub fn is_fired(&self) -> bool {
        self.state().fired
    }

    /// Sleeps for `duration` or until fired. Returns whether it slept the whole time.
    pub fn sleep(&self, duration: Duration) -> bool {
        let waited = self.0.changed.wait_timeout_while(self.state(), duration, |state| !state.fired);
        !waited.unwrap_or_else(PoisonError::into_inner).0.fired
    }

    /// Check `is_fired` after this call: only a later firing rings the bell.
    pub(crate) fn bell(&self) -> io::Result<Bell> {
        let (reader, writer) = io::pipe()?;
        let bell = Bell { reader: Arc::new(reader), stop: self.child() };
        bell.stop.state().bell = Some((bell.reader.clone(), writer));
        Ok(bell)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A descriptor that becomes readable when a [`Stop`] fires.
pub(crate) struct Bell {
    reader: Arc<PipeReader>,
    stop: Stop,
}

impl AsFd for Bell {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.reader.as_fd()
    }
}
