//! Finds the port on which a starting app answers.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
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

/// Polls until the app answers. `last_status` holds the latest answer that did not count.
pub async fn answering_port(plan: &Plan, command: &str, launch: &Launch, last_status: &mut Option<u16>) -> u16 {
    let told_its_port = command.contains("$PORT") || command.contains("${PORT");
    let may_guess = plan.own_network && !told_its_port && launch.fixed_port.is_none();
    let began = Instant::now();
    let (mut guessed, mut others_since) = (began, None);
    loop {
        for port in [Some(launch.port), launch.fixed_port].into_iter().flatten() {
            match status(port, &launch.readiness).await {
                Some(status) if launch.readiness.warming_up.contains(&status) => *last_status = Some(status),
                Some(_) => return port,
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
                if answer.is_some_and(|status| !launch.readiness.warming_up.contains(&status)) {
                    return port;
                }
            }
        }
        let pause = (began.elapsed() / 50).clamp(FIRST_PAUSE, LONGEST_PAUSE);
        sleep(if last_status.is_some() { LONGEST_PAUSE } else { pause }).await;
    }
}

/// Polls until each further server takes connections.
pub async fn other_servers(launch: &Launch) {
    for port in &launch.other_ports {
        while connect_locally(*port).await.is_err() {
            sleep(LONGEST_PAUSE).await;
        }
    }
}

async fn status(port: u16, readiness: &Readiness) -> Option<u16> {
    let Readiness { host, path, .. } = readiness;
    let mut connection = BufReader::new(connect_locally(port).await.ok()?);
    let request = format!("GET {path} HTTP/1.1\r\nHost: {host}\r\nAccept: */*\r\nConnection: close\r\n\r\n");
    connection.write_all(request.as_bytes()).await.ok()?;
    let mut line = String::new();
    (&mut connection).take(1024).read_line(&mut line).await.ok()?;
    // Hanging up early would put a broken pipe in the app's log.
    tokio::spawn(timeout(PATIENCE, async move { tokio::io::copy(&mut connection, &mut tokio::io::sink()).await }));
    line.strip_prefix("HTTP/")?.split_whitespace().nth(1)?.parse().ok()
}

/// The ports that the app listens on instead of `$PORT`: those that its command names, then the lowest.
fn other_ports(plan: &Plan, command: &str, launch: &Launch) -> Vec<u16> {
    let tables = ["/proc/net/tcp", "/proc/net/tcp6"].map(|path| std::fs::read_to_string(path).unwrap_or_default());
    let listening: BTreeSet<u16> = tables.iter().flat_map(|table| table.lines()).filter_map(listening_port).collect();
    if listening.contains(&launch.port) {
        return Vec::new();
    }
    let is_service = |port: &u16| plan.services.iter().any(|(address, _)| address.port() == *port);
    let mut ports: Vec<u16> = listening.into_iter().filter(|port| !is_service(port)).collect();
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
