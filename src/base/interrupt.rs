//! Ctrl-C and termination signals.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{LazyLock, Once};
use std::time::{Duration, Instant};

use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio_util::sync::CancellationToken;

/// As shells report a program that Ctrl-C ended.
pub const EXIT_CODE: u8 = 130;

/// How long a command has to notice a signal. One that is deep in a computation, such as a long parse, does not.
const TIME_TO_NOTICE: Duration = Duration::from_millis(1500);
/// Tools such as `timeout` send one signal twice; only a person's later one means "do not wait".
const ECHO: Duration = Duration::from_millis(500);

static INTERRUPTED: LazyLock<CancellationToken> = LazyLock::new(CancellationToken::new);
static IS_NOTICED: AtomicBool = AtomicBool::new(false);

/// Cancelled by the first signal. From the first call on, a signal leaves the command time to clean up.
pub fn token() -> &'static CancellationToken {
    static LISTEN: Once = Once::new();
    LISTEN.call_once(|| {
        let kinds = [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()];
        for signals in kinds.into_iter().flat_map(signal) {
            tokio::spawn(listen(signals));
        }
    });
    &INTERRUPTED
}

/// Runs a command, and tells the listeners once it has had the chance to see a signal.
pub async fn watched<T>(command: impl Future<Output = T>) -> T {
    let notice = async {
        INTERRUPTED.cancelled().await;
        IS_NOTICED.store(true, Ordering::Relaxed);
        std::future::pending().await
    };
    tokio::select! { biased; never = notice => never, ended = command => ended }
}

/// Exiting here is like being killed: helper processes end the app and remove its copies, and `resume` can go on.
async fn listen(mut signals: Signal) {
    signals.recv().await;
    INTERRUPTED.cancel();
    let first = Instant::now();
    let repeated = async { while signals.recv().await.is_some() && first.elapsed() < ECHO {} };
    let unnoticed = async {
        tokio::time::sleep(TIME_TO_NOTICE).await;
        if IS_NOTICED.load(Ordering::Relaxed) {
            std::future::pending().await
        }
    };
    tokio::select! { () = repeated => {}, () = unnoticed => {} }
    std::process::exit(EXIT_CODE.into());
}

/// Ends a command that keeps no record, and so has no report to say this in.
#[derive(Debug, thiserror::Error)]
#[error("stopped by a signal")]
pub struct Stopped;
