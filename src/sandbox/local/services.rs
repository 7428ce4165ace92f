//! The only ways out of a copy's own network: one Unix socket for each address that the config names.

use std::fs::{self, File};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tokio::net::UnixListener;
use tokio::task::JoinSet;

use crate::base::scratch::remove_all;
use crate::sandbox::commands::split_service;
use crate::sandbox::relay::{connect, relay};

const HOSTS: &str = "hosts";

pub struct Services {
    folder: PathBuf,
    /// The address that the app connects to, and the name of the socket that leads on from there.
    routes: Vec<(SocketAddr, String)>,
    has_names: bool,
    app_port: Option<u16>,
    _relays: JoinSet<()>,
}

impl Services {
    /// Relays to each `host:port` until dropped.
    pub fn open(folder: PathBuf, addresses: &[String], app_port: Option<u16>) -> Result<Services> {
        remove_all(&folder)?;
        fs::create_dir(&folder)?;
        let handle = File::open(&folder)?;
        let (mut routes, mut names, mut relays) = (Vec::new(), Vec::new(), JoinSet::new());
        for (index, address) in addresses.iter().enumerate() {
            let (host, port) = split_service(address)?;
            let socket = format!("{index}.sock");
            // A socket's path may have only about a hundred bytes, and the temp folder's could be longer.
            let listener = UnixListener::bind(format!("/proc/self/fd/{}/{socket}", handle.as_raw_fd()))
                .with_context(|| format!("cannot relay {address}"))?;
            for inside in inside_addresses(&host, &mut names).into_iter().map(|ip| SocketAddr::new(ip, port)) {
                if routes.iter().all(|(taken, _)| *taken != inside) {
                    routes.push((inside, socket.clone()));
                }
            }
            relays.spawn(relay(listener, move || connect((host.clone(), port))));
        }
        let lines = names.iter().enumerate().map(|(index, name)| format!("{} {name}\n", stand_in(index)));
        fs::write(folder.join(HOSTS), lines.collect::<String>() + "127.0.0.1 localhost\n::1 localhost\n")?;
        Ok(Services { folder, routes, has_names: !names.is_empty(), app_port, _relays: relays })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// What takes the place of `/etc/hosts`, since no name server is in reach.
    pub fn hosts_file(&self) -> Option<PathBuf> {
        self.has_names.then(|| self.folder.join(HOSTS))
    }

    /// Whether listening on the addresses takes more than an ordinary user may do.
    pub fn need_privileges(&self) -> bool {
        let privileged = |port: u16| port < 1024;
        self.app_port.is_some_and(privileged)
            || self.routes.iter().any(|(address, _)| privileged(address.port()) || !address.ip().is_loopback())
    }

    /// Each address with its socket, for a supervisor that sees the folder at `inside`.
    pub fn routes(&self, inside: &Path) -> Vec<(SocketAddr, PathBuf)> {
        self.routes.iter().map(|(address, socket)| (*address, inside.join(socket))).collect()
    }
}

/// Where a host is inside the sandbox. A name that is new is added to `names`.
fn inside_addresses(host: &str, names: &mut Vec<String>) -> Vec<IpAddr> {
    if let Ok(ip) = host.parse() {
        return vec![ip];
    }
    if host == "localhost" {
        return vec![Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()];
    }
    let index = names.iter().position(|name| name == host).unwrap_or_else(|| {
        names.push(host.to_owned());
        names.len() - 1
    });
    vec![stand_in(index).into()]
}

/// The loopback address that stands for a named host.
fn stand_in(index: usize) -> Ipv4Addr {
    Ipv4Addr::from_bits(Ipv4Addr::new(127, 77, 0, 1).to_bits() + index as u32)
}
