//! Ctrl-C and termination signals.

use std::sync::LazyLock;

use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

/// As shells report a program that Ctrl-C ended.
pub const EXIT_CODE: u8 = 130;

static INTERRUPTED: LazyLock<CancellationToken> = LazyLock::new(|| {
    let token = CancellationToken::new();
    for kind in [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()] {
        let (Ok(mut signals), token) = (signal(kind), token.clone()) else { continue };
        tokio::spawn(async move {
            signals.recv().await;
            token.cancel();
            // Tools such as `timeout` send one signal twice; only a person's later one means "do not wait".
            let first = std::time::Instant::now();
            while signals.recv().await.is_some() && first.elapsed().as_millis() < 500 {}
            std::process::exit(EXIT_CODE.into());
        });
    }
    token
});

/// Cancelled by the first signal. From the first call on, a signal no longer ends the process until it comes again.
pub fn token() -> &'static CancellationToken {
    &INTERRUPTED
}

/// Ends a command that keeps no record, and so has no report to say this in.
#[derive(Debug, thiserror::Error)]
#[error("stopped by a signal")]
pub struct Stopped;
