//! DevTools over a local browser's pipes: no port for other programs to find, and the browser ends when they close.

use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};

use super::Connection;

/// A page decides how large its events are.
const LARGEST_EVENT: usize = 4 << 20;
/// Without its parameters, the request that this event holds up could never go on.
const NEEDS_ANSWER: &str = "Fetch.requestPaused";
const TAIL: usize = 128;

impl Connection {
    pub fn over_pipes(
        mut to_browser: impl AsyncWrite + Send + Unpin + 'static,
        from_browser: impl AsyncRead + Send + Unpin + 'static,
    ) -> Connection {
        let (connection, mut queue) = Connection::new();
        tokio::spawn(async move {
            while let Some(mut message) = queue.recv().await.filter(|message| !message.is_empty()) {
                message.push('\0');
                if to_browser.write_all(message.as_bytes()).await.is_err() {
                    break;
                }
            }
        });
        let reading = connection.clone();
        tokio::spawn(async move {
            let mut from_browser = BufReader::with_capacity(64 << 10, from_browser);
            while let Some(message) = next_message(&mut from_browser).await {
                reading.receive(&message);
            }
            reading.close();
        });
        connection
    }
}

/// Reads up to the next NUL. An oversized event comes back without its parameters.
async fn next_message(input: &mut (impl AsyncBufRead + Unpin)) -> Option<Vec<u8>> {
    let mut message = Vec::new();
    let mut oversized_method = None;
    loop {
        let available = input.fill_buf().await.ok().filter(|bytes| !bytes.is_empty())?;
        let end = std::ffi::CStr::from_bytes_until_nul(available).ok().map(|text| text.count_bytes());
        let taken = end.unwrap_or(available.len());
        message.extend_from_slice(&available[..taken]);
        input.consume(taken + usize::from(end.is_some()));
        if message.len() > LARGEST_EVENT && oversized_method.is_none() && message.starts_with(br#"{"method":"#) {
            oversized_method = string_after(&message[..TAIL], "method").filter(|method| method != NEEDS_ANSWER);
        }
        if oversized_method.is_some() {
            message.drain(..message.len().saturating_sub(TAIL));
        }
        if end.is_some() {
            let Some(method) = oversized_method else { return Some(message) };
            let session = string_after(&message, "sessionId").unwrap_or_default();
            return Some(serde_json::json!({ "method": method, "sessionId": session }).to_string().into_bytes());
        }
    }
}

fn string_after(json: &[u8], key: &str) -> Option<String> {
    let json = String::from_utf8_lossy(json);
    Some(json.rsplit_once(&format!(r#""{key}":""#))?.1.split_once('"')?.0.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn an_oversized_event_keeps_only_its_method_and_session() {
        let padding = "x".repeat(LARGEST_EVENT * 2);
        let stream = format!("{{\"method\":\"A.b\",\"params\":\"{padding}\",\"sessionId\":\"S\"}}\0{{\"id\":1}}\0");
        let mut input = BufReader::new(stream.as_bytes());
        assert_eq!(next_message(&mut input).await.unwrap(), br#"{"method":"A.b","sessionId":"S"}"#);
        assert_eq!(next_message(&mut input).await.unwrap(), br#"{"id":1}"#);
        assert_eq!(next_message(&mut input).await, None);
    }
}
