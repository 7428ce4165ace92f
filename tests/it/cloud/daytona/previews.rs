//! Daytona's preview proxy: a signed host name leads to a port of a sandbox, past a warning page.

use std::io;
use std::sync::Arc;

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, copy_bidirectional};
use tokio::net::{TcpListener, TcpStream, UnixStream};

use super::Service;

pub async fn serve(listener: TcpListener, service: Arc<Service>) {
    while let Ok((visitor, _)) = listener.accept().await {
        tokio::spawn(answer(BufReader::new(visitor), service.clone()));
    }
}

async fn answer(mut visitor: BufReader<TcpStream>, service: Arc<Service>) -> io::Result<()> {
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        if visitor.read_line(&mut head).await? == 0 {
            return Ok(());
        }
    }
    let header = |name: &str| {
        let mut fields = head.lines().filter_map(|line| line.split_once(": "));
        fields.find(|(field, _)| field.eq_ignore_ascii_case(name)).map_or("", |(_, value)| value)
    };
    let Some((socket, port)) = service.account().preview_target(header("host")) else {
        return say(visitor, 401, "This link has expired").await;
    };
    if header("user-agent").contains("Mozilla") && header("x-daytona-skip-preview-warning") != "true" {
        return say(visitor, 200, "<title>Daytona Preview - Warning</title>").await;
    }
    let mut app = UnixStream::connect(socket).await?;
    app.write_all(format!("CONNECT {port} HTTP/1.0\r\n\r\n").as_bytes()).await?;
    if app.read_u8().await.is_err() {
        return say(visitor, 502, "Nothing listens on this port").await;
    }
    // With one request to a connection, each of them is checked.
    let kept = head.trim_end().lines().filter(|line| !line.to_lowercase().starts_with("connection:"));
    app.write_all(kept.chain(["Connection: close\r\n\r\n"]).collect::<Vec<_>>().join("\r\n").as_bytes()).await?;
    copy_bidirectional(&mut visitor, &mut app).await.map(drop)
}

async fn say(mut visitor: BufReader<TcpStream>, status: u16, page: &str) -> io::Result<()> {
    let head = format!("HTTP/1.1 {status} \r\nContent-Type: text/html\r\nConnection: close");
    visitor.write_all(format!("{head}\r\nContent-Length: {}\r\n\r\n{page}", page.len()).as_bytes()).await
}
