//! A DevTools connection with flat sessions.
//!
//! chromiumoxide supplies the typed commands. Its handler is not used: it knows no out-of-process frames, and drops
//! events that a newer Chromium has changed. Here events stay JSON, and each is applied before the next message is
//! read, so whoever gets a reply has also seen everything that came before it.

mod pipe;
mod socket;

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, LazyLock};

use chromiumoxide::Command;
use parking_lot::{Mutex, MutexGuard};
use regex::Regex;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot};

pub use socket::is_refusal;

#[derive(Clone, Debug, thiserror::Error)]
pub enum CallError {
    #[error("the connection to the browser was lost")]
    Disconnected,
    /// Usually because the page has gone on to another document.
    #[error("{0}")]
    Refused(String),
}

pub type Reply = Result<Value, CallError>;

/// Receives the events of one browser context.
pub trait Listener: Send + Sync {
    fn event(&self, from: &Session, method: &str, params: &Value);
}

#[derive(Clone)]
pub struct Connection(Arc<Shared>);

struct Shared {
    outgoing: mpsc::UnboundedSender<String>,
    routes: Mutex<Routes>,
}

#[derive(Default)]
struct Routes {
    closed: bool,
    last_id: u64,
    calls: HashMap<u64, (Arc<str>, oneshot::Sender<Reply>)>,
    /// By the id of a browser context, and of each session in it.
    listeners: HashMap<Arc<str>, Arc<dyn Listener>>,
    /// Sessions whose process has died. The browser would hold their calls back for ever.
    crashed: HashSet<String>,
}

/// The browser itself, or a page, frame or worker in it.
#[derive(Clone)]
pub struct Session {
    connection: Connection,
    /// Empty for the browser.
    pub id: Arc<str>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Message {
    id: Option<u64>,
    session_id: String,
    method: String,
    params: Value,
    result: Value,
    error: Option<Value>,
}

impl Connection {
    fn new() -> (Connection, mpsc::UnboundedReceiver<String>) {
        let (outgoing, queue) = mpsc::unbounded_channel();
        (Connection(Arc::new(Shared { outgoing, routes: Mutex::default() })), queue)
    }

    pub fn browser(&self) -> Session {
        self.session("")
    }

    pub fn session(&self, id: &str) -> Session {
        Session { connection: self.clone(), id: id.into() }
    }

    pub fn is_closed(&self) -> bool {
        self.routes().closed
    }

    /// Sends `listener` the events of every target that appears in a browser context.
    pub fn listen(&self, context: &str, listener: Arc<dyn Listener>) {
        self.routes().listeners.insert(context.into(), listener);
    }

    /// Forgets a browser context and its sessions.
    pub fn stop_listening(&self, context: &str) {
        let mut routes = self.routes();
        let Some(listener) = routes.listeners.remove(context) else { return };
        let Routes { calls, listeners, .. } = &mut *routes;
        for (session, _) in listeners.extract_if(|_, other| Arc::ptr_eq(other, &listener)) {
            calls.retain(|_, (owner, _)| *owner != session);
        }
    }

    /// Fails all calls, present and future, and ends the transport.
    pub fn close(&self) {
        let abandoned = std::mem::replace(&mut *self.routes(), Routes { closed: true, ..Routes::default() });
        drop(abandoned);
        // An empty message tells the writer to stop.
        let _ = self.0.outgoing.send(String::new());
    }

    fn routes(&self) -> MutexGuard<'_, Routes> {
        self.0.routes.lock()
    }

    fn receive(&self, bytes: &[u8]) {
        let Some(message) = parse(bytes) else { return tracing::warn!("the browser sent a message that is not JSON") };
        let Some(id) = message.id else { return self.dispatch(&message) };
        if let Some((_, caller)) = self.routes().calls.remove(&id) {
            let refusal = |error: Value| CallError::Refused(error["message"].as_str().unwrap_or("refused").to_owned());
            let _ = caller.send(message.error.map_or(Ok(message.result), |error| Err(refusal(error))));
        }
    }

    fn dispatch(&self, Message { session_id, method, params, .. }: &Message) {
        tracing::trace!(method, "event");
        let child = params["sessionId"].as_str().unwrap_or_default();
        let mut routes = self.routes();
        let mut listener = routes.listeners.get(session_id.as_str()).cloned();
        match method.as_str() {
            "Target.attachedToTarget" => {
                let context = params["targetInfo"]["browserContextId"].as_str().unwrap_or_default();
                listener = listener.or_else(|| routes.listeners.get(context).cloned());
                let Some(listener) = &listener else {
                    drop(routes);
                    // On a shared browser this is someone else's page.
                    self.session(child).post("Runtime.runIfWaitingForDebugger", json!({}));
                    return self.session(session_id).post("Target.detachFromTarget", json!({ "sessionId": child }));
                };
                routes.listeners.insert(child.into(), listener.clone());
            }
            "Target.detachedFromTarget" => {
                listener = routes.listeners.remove(child);
                routes.calls.retain(|_, (owner, _)| &**owner != child);
            }
            "Inspector.targetCrashed" => {
                routes.calls.retain(|_, (owner, _)| **owner != **session_id);
                routes.crashed.insert(session_id.clone());
            }
            "Browser.downloadWillBegin" | "Browser.downloadProgress" => {
                // These name no context, and a context's listener is listed once for each of its sessions.
                let mut all: Vec<_> = routes.listeners.values().cloned().collect();
                drop(routes);
                all.sort_by_key(|listener| Arc::as_ptr(listener).addr());
                all.dedup_by(|one, other| Arc::ptr_eq(one, other));
                return all.iter().for_each(|listener| listener.event(&self.browser(), method, params));
            }
            "Inspector.targetReloadedAfterCrash" => _ = routes.crashed.remove(session_id),
            _ => {}
        }
        drop(routes);
        if let Some(listener) = listener {
            listener.event(&self.session(session_id), method, params);
        }
    }
}

impl Session {
    pub fn connection(&self) -> &Connection {
        &self.connection
    }

    /// Sends a command at once, so that commands keep their order however their replies are awaited.
    pub fn send(&self, method: &str, params: Value) -> impl Future<Output = Reply> + Send + use<> {
        let (caller, reply) = oneshot::channel();
        self.write(method, params, Some(caller));
        let connection = self.connection.clone();
        async move {
            reply.await.unwrap_or_else(|_| match connection.is_closed() {
                true => Err(CallError::Disconnected),
                false => Err(CallError::Refused("the page has closed".to_owned())),
            })
        }
    }

    /// Sends a command whose reply does not matter.
    pub fn post(&self, method: &str, params: Value) {
        self.write(method, params, None);
    }

    pub fn call<C: Command>(&self, command: C) -> impl Future<Output = Result<C::Response, CallError>> + use<C> {
        let reply = self.send(&command.identifier(), json!(command));
        async { C::response_from_value(reply.await?).map_err(|error| CallError::Refused(error.to_string())) }
    }

    /// Like [`Session::post`], for a typed command.
    pub fn order(&self, command: impl Command) {
        self.post(&command.identifier(), json!(command));
    }

    fn write(&self, method: &str, params: Value, caller: Option<oneshot::Sender<Reply>>) {
        // Parameters may hold secrets, so only the method is logged.
        tracing::trace!(method, "command");
        let mut routes = self.connection.routes();
        let is_attached = self.id.is_empty() || routes.listeners.contains_key(&self.id);
        let will_answer = is_attached && !routes.crashed.contains(&*self.id);
        if routes.closed || (caller.is_some() && !will_answer) {
            return;
        }
        routes.last_id += 1;
        let id = routes.last_id;
        if let Some(caller) = caller {
            routes.calls.insert(id, (self.id.clone(), caller));
        }
        let mut message = json!({ "id": id, "method": method });
        message["params"] = params;
        if !self.id.is_empty() {
            message["sessionId"] = json!(self.id);
        }
        let _ = self.connection.0.outgoing.send(message.to_string());
    }
}

/// JavaScript strings may hold half of a surrogate pair, which JSON parsers refuse.
fn parse(bytes: &[u8]) -> Option<Message> {
    static ESCAPES: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"(?i-u)\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(\\ud[89a-f][0-9a-f]{2})";
        Regex::new(pattern).expect("the pattern is valid")
    });
    serde_json::from_slice(bytes).ok().or_else(|| {
        let mend = |found: &regex::Captures| if found.get(1).is_some() { r"\ufffd" } else { &found[0] }.to_owned();
        serde_json::from_str(&ESCAPES.replace_all(&String::from_utf8_lossy(bytes), mend)).ok()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn half_a_surrogate_pair_does_not_lose_the_message() {
        let message = parse(br#"{"id":1,"result":"\ud83d \ud83d\ude80 \\ud83d"}"#).unwrap();
        assert_eq!(message.result, "\u{fffd} 🚀 \\ud83d");
    }

    #[tokio::test]
    async fn calls_fail_at_once_when_the_connection_closes() {
        let (connection, _queue) = Connection::new();
        let pending = connection.browser().send("Browser.getVersion", json!({}));
        connection.close();
        assert!(matches!(pending.await, Err(CallError::Disconnected)));
        assert!(matches!(connection.browser().send("Browser.close", json!({})).await, Err(CallError::Disconnected)));
    }
}
