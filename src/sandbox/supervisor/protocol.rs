//! What proofloop and a supervisor say to each other, one JSON document a line.

use std::collections::BTreeMap;
use std::io;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tokio::io::{AsyncWrite, AsyncWriteExt};

/// The first line. Secrets travel here, where no process list shows them.
#[derive(Serialize, Deserialize)]
pub struct Plan {
    pub folder: PathBuf,
    pub variables: BTreeMap<String, String>,
    /// Whether the supervisor has a network of its own, so that whatever listens there is the app.
    pub own_network: bool,
    /// Addresses to listen on, each with the Unix socket that leads to the real service.
    pub services: Vec<(SocketAddr, PathBuf)>,
    pub grants: Option<Grants>,
}

/// All that a supervisor and its commands may use, where it has to confine itself.
#[derive(Serialize, Deserialize)]
pub struct Grants {
    pub read: Vec<PathBuf>,
    pub write: Vec<PathBuf>,
    /// The TCP ports that may be connected to. `None` allows any.
    pub ports: Option<Vec<u16>>,
}

#[derive(Serialize, Deserialize)]
pub struct Request {
    pub id: u64,
    pub command: String,
    pub timeout: Duration,
    pub task: Task,
}

#[derive(Serialize, Deserialize)]
pub enum Task {
    /// Runs the command to its end.
    Run,
    /// Makes the command the app: the reply comes when it answers.
    Launch(Launch),
    /// Runs nothing.
    CountVisits,
}

#[derive(Serialize, Deserialize)]
pub struct Launch {
    /// The value of `$PORT`.
    pub port: u16,
    /// Where the app is known to listen instead.
    pub fixed_port: Option<u16>,
    /// Further servers of the app, which must be up too.
    pub other_ports: Vec<u16>,
    pub readiness: Readiness,
    /// What the app gets beyond the plan's variables, or in their place.
    pub variables: BTreeMap<String, String>,
}

/// The request that shows an app to be up.
#[derive(Clone, Serialize, Deserialize)]
pub struct Readiness {
    pub host: String,
    pub path: String,
    /// The app is known to answer only over TLS.
    pub speaks_tls: bool,
    /// Statuses that mean "not yet". Any other answer will do, since a broken page is what we are here for.
    pub warming_up: Vec<u16>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Reply {
    pub id: u64,
    pub passed: bool,
    pub ending: String,
    pub log: String,
    /// Where a launched app answered, if not on `$PORT`.
    pub fixed_port: Option<u16>,
    /// The further ports that it has opened in its own network.
    pub other_ports: Vec<u16>,
    pub speaks_tls: bool,
    /// The connections that the preview has carried so far.
    pub visits: u64,
}

pub async fn send(channel: &mut (impl AsyncWrite + Unpin), message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    channel.write_all(&line).await
}
