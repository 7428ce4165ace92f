//! A command's output, kept within a fixed size however much it writes.

use std::collections::VecDeque;
use std::io::{self, PipeWriter};
use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};
use tokio::net::unix::pipe::Receiver;

/// The most output that is kept, and so the most that one piece of evidence holds.
const KEPT_BYTES: usize = 16 * 1024;
/// What a pipe holds by default, so that one read empties it.
const PIPE_BYTES: usize = 64 * 1024;

#[derive(Clone, Default)]
pub struct Log(Arc<Mutex<Tail>>);

#[derive(Default)]
struct Tail {
    bytes: VecDeque<u8>,
    written: u64,
    pipe: Option<Arc<Receiver>>,
}

impl Log {
    /// Opens a pipe whose contents are added to this log.
    pub fn pipe(&self) -> io::Result<PipeWriter> {
        let (reader, writer) = io::pipe()?;
        let reader = Arc::new(Receiver::from_owned_fd(reader.into())?);
        self.caught_up().pipe = Some(reader.clone());
        let log = self.clone();
        tokio::spawn(async move {
            while reader.readable().await.is_ok() {
                match reader.try_io(|| log.lock().take_from(&reader)) {
                    Ok(1..) => tokio::task::yield_now().await,
                    Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
                    _ => break,
                }
            }
        });
        Ok(writer)
    }

    pub fn add(&self, bytes: &[u8]) {
        self.lock().add(bytes);
    }

    pub fn mark(&self) -> u64 {
        self.caught_up().written
    }

    /// What was written after `mark`, or its last whole lines if that is too much.
    pub fn since(&self, mark: u64) -> String {
        let tail = self.caught_up();
        let wanted = tail.written.saturating_sub(mark);
        let kept = wanted.min(tail.bytes.len() as u64) as usize;
        let bytes: Vec<u8> = tail.bytes.range(tail.bytes.len() - kept..).copied().collect();
        let text = String::from_utf8_lossy(&bytes);
        if wanted == kept as u64 { text.into_owned() } else { after_cut(&text) }
    }

    /// The log with everything that has been written so far, even if the reading task has not had its turn.
    fn caught_up(&self) -> MutexGuard<'_, Tail> {
        let mut tail = self.lock();
        if let Some(pipe) = tail.pipe.clone() {
            tail.take_from(&pipe).ok();
        }
        tail
    }

    fn lock(&self) -> MutexGuard<'_, Tail> {
        self.0.lock()
    }
}

impl Tail {
    fn take_from(&mut self, pipe: &Receiver) -> io::Result<usize> {
        let mut buffer = vec![0; PIPE_BYTES];
        let count = nix::unistd::read(pipe, &mut buffer)?;
        self.add(&buffer[..count]);
        Ok(count)
    }

    fn add(&mut self, bytes: &[u8]) {
        self.written += bytes.len() as u64;
        self.bytes.extend(&bytes[bytes.len().saturating_sub(KEPT_BYTES)..]);
        self.bytes.drain(..self.bytes.len().saturating_sub(KEPT_BYTES));
    }
}

/// Marks text whose beginning is lost. Its first line goes too, since half a secret would not be recognised.
fn after_cut(text: &str) -> String {
    format!("[earlier output was cut]\n{}", text.split_once('\n').map_or("", |(_, rest)| rest))
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[tokio::test]
    async fn what_was_just_written_is_read_from_its_mark() {
        let log = Log::default();
        let mut pipe = log.pipe().unwrap();
        pipe.write_all(b"before\n").unwrap();
        let mark = log.mark();
        pipe.write_all(b"after\n").unwrap();
        assert_eq!(log.since(mark), "after\n");
    }

    #[tokio::test]
    async fn a_flood_leaves_its_last_whole_lines() {
        let log = Log::default();
        let mut pipe = log.pipe().unwrap();
        let flood = move || pipe.write_all(("0123456789\n".repeat(100_000) + "last\n").as_bytes());
        tokio::task::spawn_blocking(flood).await.unwrap().unwrap();
        let text = log.since(0);
        assert!(text.starts_with("[earlier output was cut]\n0123456789\n") && text.ends_with("last\n"));
        assert!(text.len() < KEPT_BYTES + 100);
    }
}
