//! DevTools over a WebSocket, for a browser that runs elsewhere.

use std::time::Duration;

use async_tungstenite::tungstenite::protocol::WebSocketConfig;
use async_tungstenite::tungstenite::{Error, Message};
use futures::StreamExt;
use serde_json::json;
use url::Url;

use super::Connection;

/// Proxies drop a connection that stays silent, and some do not count pings.
const KEEPALIVE: Duration = Duration::from_secs(15);
const SILENCE_LIMIT: Duration = Duration::from_secs(60);
const LARGEST_MESSAGE: usize = 256 << 20;

impl Connection {
    pub async fn over_socket(address: &Url) -> Result<Connection, Box<Error>> {
        let limit = Some(LARGEST_MESSAGE);
        let config = WebSocketConfig::default().max_message_size(limit).max_frame_size(limit);
        let (socket, _) = async_tungstenite::tokio::connect_async_with_config(address.as_str(), Some(config)).await?;
        let (mut sink, mut stream) = socket.split();
        let (connection, mut queue) = Connection::new();
        let writing = connection.clone();
        tokio::spawn(async move {
            loop {
                match tokio::time::timeout(KEEPALIVE, queue.recv()).await {
                    Err(_) => writing.browser().post("Browser.getVersion", json!({})),
                    Ok(Some(message)) if !message.is_empty() => {
                        if sink.send(Message::text(message)).await.is_err() {
                            break;
                        }
                    }
                    Ok(_) => break,
                }
            }
            writing.close();
            let _ = sink.send(Message::Close(None)).await;
        });
        let reading = connection.clone();
        tokio::spawn(async move {
            while let Ok(Some(Ok(message))) = tokio::time::timeout(SILENCE_LIMIT, stream.next()).await {
                match message {
                    Message::Text(text) => reading.receive(text.as_bytes()),
                    Message::Binary(bytes) => reading.receive(&bytes),
                    Message::Close(_) => break,
                    _ => {}
                }
            }
            reading.close();
        });
        Ok(connection)
    }
}

/// Whether trying again is pointless: the address is wrong, or its key is.
pub fn is_refusal(error: &Error) -> bool {
    match error {
        Error::Http(response) => response.status().is_client_error() && response.status() != 429,
        Error::Io(error) => error.kind() == std::io::ErrorKind::InvalidData,
        Error::Url(_) | Error::Tls(_) => true,
        _ => false,
    }
}
