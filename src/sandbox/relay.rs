//! Carries connections across a sandbox's edge, byte for byte.

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};

use axum::serve::Listener;
use tokio::io::{AsyncRead, AsyncWrite, copy_bidirectional_with_sizes};
use tokio::net::{TcpStream, ToSocketAddrs};

const BUFFER_BYTES: usize = 32 * 1024;

/// Joins every connection to a new one from `connect`, or closes it if there is none to be had.
pub async fn relay<Far, Connecting>(mut listener: impl Listener, connect: impl Fn() -> Connecting)
where
    Connecting: Future<Output = io::Result<Far>> + Send + 'static,
    Far: AsyncRead + AsyncWrite + Unpin + Send,
{
    loop {
        let (mut near, _) = listener.accept().await;
        let far = connect();
        tokio::spawn(async move {
            copy_bidirectional_with_sizes(&mut near, &mut far.await?, BUFFER_BYTES, BUFFER_BYTES).await
        });
    }
}

/// A listener whose connections send small writes at once. Otherwise a relay adds 40 ms to many an exchange.
pub fn without_delay(listener: tokio::net::TcpListener) -> impl Listener<Addr = SocketAddr> {
    axum::serve::ListenerExt::tap_io(listener, |connection| {
        connection.set_nodelay(true).ok();
    })
}

pub async fn connect(address: impl ToSocketAddrs) -> io::Result<TcpStream> {
    let connection = TcpStream::connect(address).await?;
    connection.set_nodelay(true)?;
    // Polling a port that nobody listens on can, by chance, connect a socket to itself.
    if connection.local_addr()? == connection.peer_addr()? {
        connection.set_zero_linger()?;
        return Err(io::ErrorKind::ConnectionRefused.into());
    }
    Ok(connection)
}

/// An app that listens on `localhost` may have either kind of address.
pub async fn connect_locally(port: u16) -> io::Result<TcpStream> {
    connect(&[SocketAddr::from((Ipv4Addr::LOCALHOST, port)), SocketAddr::from((Ipv6Addr::LOCALHOST, port))][..]).await
}
