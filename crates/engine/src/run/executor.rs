//! The futures of a run that have yet to start, or that wait for a condition.

use std::cell::RefCell;
use std::future::poll_fn;
use std::rc::Rc;
use std::task::{Poll, Waker};

use futures::FutureExt;
use futures::future::{LocalBoxFuture, Shared};

/// Work that goes on beside the workflow and that anyone may wait for.
pub(crate) type Background<T> = Shared<LocalBoxFuture<'static, T>>;

/// Every clone is the same executor.
#[derive(Clone, Default)]
pub(crate) struct Executor(Rc<Inner>);

#[derive(Default)]
struct Inner {
    spawned: RefCell<Vec<LocalBoxFuture<'static, ()>>>,
    waiting: RefCell<Vec<Waker>>,
    /// Each part of the workflow that is waiting for background work holds a clone, until it gives up.
    joining: Rc<()>,
}

impl Executor {
    pub fn spawn(&self, work: impl Future<Output = ()> + 'static) {
        self.0.spawned.borrow_mut().push(work.boxed_local());
    }

    pub fn take_spawned(&self) -> Vec<LocalBoxFuture<'static, ()>> {
        self.0.spawned.take()
    }

    /// Waits until `ready` gives a value. It is asked again after each [`Self::wake`].
    pub async fn until<T>(&self, mut ready: impl FnMut() -> Option<T>) -> T {
        poll_fn(|context| {
            let Some(value) = ready() else {
                self.0.waiting.borrow_mut().push(context.waker().clone());
                return Poll::Pending;
            };
            Poll::Ready(value)
        })
        .await
    }

    /// Makes everything that waits for a condition look again.
    pub fn wake(&self) {
        self.0.waiting.take().into_iter().for_each(Waker::wake);
    }

    /// Waits for background work, which for that time keeps the run from pausing.
    pub async fn join<T: Clone>(&self, work: Background<T>) -> T {
        let _joining = self.0.joining.clone();
        work.await
    }

    pub fn is_joining(&self) -> bool {
        Rc::strong_count(&self.0.joining) > 1
    }
}
