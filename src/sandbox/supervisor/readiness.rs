//! Finds the port on which a starting app answers.

use std::collections::BTreeSet;
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use tokio::time::{sleep, timeout};

use super::protocol::{Launch, Plan, Readiness};
use crate::sandbox::relay::connect_locally;

const FIRST_PAUSE: Duration = Duration::from_millis(3);
const LONGEST_PAUSE: Duration = Duration::from_millis(50);
/// An app may open a debugger's port or a backend's first, so `$PORT` gets this long to follow.
const PATIENCE: Duration = Duration::from_secs(1);
/// Listing sockets walks the kernel's whole table, which would slow down the app that is starting.
const GUESS_PAUSE: Duration = Duration::from_millis(150);
/// A port that was only guessed may not speak HTTP at all.
const GUESS_TIMEOUT: Duration = Duration::from_secs(5);

pub struct Answered {
    pub port: u16,
    pub speaks_tls: bool,
}

/// Polls until the app answers. `last_status` holds the latest answer that did not count.
pub async fn answering_port(plan: &Plan, command: &str, launch: &Launch, last_status: &mut Option<u16>) -> Answered {
    let told_its_port = command.contains("$PORT") || command.contains("${PORT");
    let may_guess = plan.own_network && !told_its_port && launch.fixed_port.is_none();
    let began = Instant::now();
    let (mut guessed, mut others_since) = (began, None);
    loop {
        for port in [Some(launch.port), launch.fixed_port].into_iter().flatten() {
            match status(port, &launch.readiness).await {
                Some((status, _)) if launch.readiness.warming_up.contains(&status) => *last_status = Some(status),
                Some((_, answered)) => return answered,
                None => {}
            }
        }
        let mut others = Vec::new();
        if may_guess && last_status.is_none() && guessed.elapsed() > GUESS_PAUSE {
            (others, guessed) = (other_ports(plan, command, launch), Instant::now());
        }
        if let Some(likeliest) = others.first()
            && (names(command, *likeliest) || others_since.get_or_insert_with(Instant::now).elapsed() > PATIENCE)
        {
            for port in others {
                let answer = timeout(GUESS_TIMEOUT, status(port, &launch.readiness)).await.ok().flatten();
                if let Some((_, answered)) = answer.filter(|(status, _)| !launch.readiness.warming_up.contains(status))
                {
                    return answered;
                }
            }
        }
        let pause = (began.elapsed() / 50).clamp(FIRST_PAUSE, LONGEST_PAUSE);
        sleep(if last_status.is_some() { LONGEST_PAUSE } else { pause }).await;
    }
}

/// Polls until each further server takes connections. `awaited` holds the port of one that does not yet.
pub async fn other_servers(launch: &Launch, awaited: &mut Option<u16>) {
    for port in &launch.other_ports {
        *awaited = Some(*port);
        while connect_locally(*port).await.is_err() {
            sleep(LONGEST_PAUSE).await;
        }
    }
    *awaited = None;
}

async fn status(port: u16, readiness: &Readiness) -> Option<(u16, Answered)> {
    let connection = connect_locally(port).await.ok()?;
    let address = connection.peer_addr().ok()?;
    let plain = if readiness.speaks_tls { None } else { plain_status(connection, readiness).await };
    // A server that wants TLS hangs up on a plain request, or calls it a bad one.
    let secure = if matches!(plain, None | Some(400)) { secure_status(address, readiness).await } else { None };
    Some((secure.or(plain)?, Answered { port, speaks_tls: secure.is_some() }))
}

async fn secure_status(address: SocketAddr, Readiness { host, path, speaks_tls, .. }: &Readiness) -> Option<u16> {
    crate::base::http::install_tls();
    let client = reqwest::Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none());
    // A plain server may wait in silence for the rest of what it takes for a request.
    let client = if *speaks_tls { client } else { client.connect_timeout(PATIENCE) };
    let client = client.tls_danger_accept_invalid_certs(true).build().ok()?;
    let answer = client.get(format!("https://{address}{path}")).header("host", host).send().await.ok()?;
    Some(answer.status().as_u16())
}

async fn plain_status(connection: TcpStream, Readiness { host, path, .. }: &Readiness) -> Option<u16> {
    let mut connection = BufReader::new(connection);
    let request = format!("GET {path} HTTP/1.1\r\nHost: {host}\r\nAccept: */*\r\nConnection: close\r\n\r\n");
    connection.write_all(request.as_bytes()).await.ok()?;
    let mut line = String::new();
    (&mut connection).take(1024).read_line(&mut line).await.ok()?;
    // Hanging up early would put a broken pipe in the app's log.
    tokio::spawn(timeout(PATIENCE, async move { tokio::io::copy(&mut connection, &mut tokio::io::sink()).await }));
    line.strip_prefix("HTTP/")?.split_whitespace().nth(1)?.parse().ok()
}

/// All the ports that the app listens on in its own network.
pub fn app_ports(plan: &Plan) -> Vec<u16> {
    let tables = ["/proc/net/tcp", "/proc/net/tcp6"].map(|path| std::fs::read_to_string(path).unwrap_or_default());
    let listening: BTreeSet<u16> = tables.iter().flat_map(|table| table.lines()).filter_map(listening_port).collect();
    let is_service = |port: &u16| plan.services.iter().any(|(address, _)| address.port() == *port);
    listening.into_iter().filter(|port| !is_service(port)).collect()
}

/// The ports that the app listens on instead of `$PORT`: those that its command names, then the lowest.
fn other_ports(plan: &Plan, command: &str, launch: &Launch) -> Vec<u16> {
    let mut ports = app_ports(plan);
    if ports.contains(&launch.port) {
        return Vec::new();
    }
    ports.retain(|port| !launch.other_ports.contains(port));
    ports.sort_by_key(|port| !names(command, *port));
    ports
}

/// Whether the command names this port and no other number that could be one.
fn names(command: &str, port: u16) -> bool {
    let numbers = command.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse::<u16>().ok());
    !command.contains('&') && numbers.filter(|number| *number >= 1024).eq([port])
}

fn listening_port(row: &str) -> Option<u16> {
    const LISTEN: &str = "0A";
    let [_, local, _, LISTEN, ..] = row.split_whitespace().collect::<Vec<_>>()[..] else { return None };
    u16::from_str_radix(local.rsplit_once(':')?.1, 16).ok()
}
