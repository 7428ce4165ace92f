//! Carries connections across a sandbox's edge, byte for byte.

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use axum::serve::Listener;
use tokio::io::{
    AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader, copy_bidirectional_with_sizes,
};
use tokio::net::{TcpListener, TcpStream, ToSocketAddrs};

use crate::base::cleanup::Cleanup;

const BUFFER_BYTES: usize = 32 * 1024;
/// A connection that begins with this byte, as neither HTTP nor TLS does, names a port in the next two.
const OTHER_PORT: u8 = 0;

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

/// Joins every connection to the app's `port`, or to one of `others` if it begins by asking for that.
pub async fn serve_preview(preview: TcpListener, port: u16, others: Vec<u16>, visits: Arc<AtomicU64>) {
    let mut preview = without_delay(preview);
    loop {
        let (near, _) = preview.accept().await;
        visits.fetch_add(1, Ordering::Relaxed);
        let others = others.clone();
        tokio::spawn(async move {
            let (mut near, mut port) = (BufReader::new(near), port);
            if !others.is_empty() && near.fill_buf().await?.first() == Some(&OTHER_PORT) {
                near.consume(1);
                let wanted = near.read_u16().await?;
                port = others.into_iter().find(|other| *other == wanted).ok_or(io::ErrorKind::PermissionDenied)?;
            }
            copy_bidirectional_with_sizes(&mut near, &mut connect_locally(port).await?, BUFFER_BYTES, BUFFER_BYTES)
                .await
        });
    }
}

/// Opens a port on this machine that leads to another `port` of the copy behind `preview`, and returns it.
pub async fn through_preview(preview: SocketAddr, port: u16, cleanup: &Cleanup) -> io::Result<u16> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
    let opened = listener.local_addr()?.port();
    let relaying = tokio::spawn(relay(without_delay(listener), move || async move {
        let mut far = connect(preview).await?;
        far.write_all(&[&[OTHER_PORT][..], &port.to_be_bytes()].concat()).await?;
        Ok(far)
    }));
    cleanup.defer(async move {
        relaying.abort();
        Ok(())
    });
    Ok(opened)
}

/// A listener whose connections send small writes at once. Otherwise a relay adds 40 ms to many an exchange.
pub fn without_delay(listener: TcpListener) -> impl Listener<Addr = SocketAddr> {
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
