//! Work that must happen however a run ends.
//!
//! An interrupt drops a workflow at any `await`, and `Drop` cannot wait for a service to answer. So whoever creates
//! something that outlives a future registers its removal here, before or straight after creating it.

use std::sync::Arc;

use futures::future::BoxFuture;
use parking_lot::Mutex;

#[derive(Clone, Default)]
pub struct Cleanup(Arc<Mutex<Vec<BoxFuture<'static, anyhow::Result<()>>>>>);

impl Cleanup {
    pub fn defer(&self, work: impl Future<Output = anyhow::Result<()>> + Send + 'static) {
        self.0.lock().push(Box::pin(work));
    }

    /// Runs the deferred work, newest first, and returns what could not be removed.
    pub async fn run(&self) -> Vec<anyhow::Error> {
        let mut failures = Vec::new();
        while let Some(work) = self.take_newest() {
            failures.extend(work.await.err());
        }
        failures
    }

    fn take_newest(&self) -> Option<BoxFuture<'static, anyhow::Result<()>>> {
        self.0.lock().pop()
    }
}
