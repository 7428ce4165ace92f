//! Finds llama.cpp's server on this machine.

use std::time::Duration;

use anyhow::Result;
use url::Url;

/// Its port, and then the one that its older releases use.
const PORTS: [u16; 2] = [9931, 8080];

pub fn local_address() -> Result<Url> {
    Ok(format!("http://127.0.0.1:{}/v1", port_among(PORTS)).parse()?)
}

/// The first, unless only the second is llama.cpp's. An app may well be on 8080, and must not be sent a prompt.
fn port_among([usual, older]: [u16; 2]) -> u16 {
    // The blocking client cannot be used on a thread of the runtime.
    let is_older = std::thread::spawn(move || !is_llama_cpp(usual) && is_llama_cpp(older)).join();
    if is_older.is_ok_and(|is_older| is_older) { older } else { usual }
}

fn is_llama_cpp(port: u16) -> bool {
    let client = reqwest::blocking::Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none());
    let client = client.tls_certs_only([]).timeout(Duration::from_secs(2)).build();
    let answer = client.and_then(|client| client.get(format!("http://127.0.0.1:{port}/health")).send());
    answer.is_ok_and(|answer| answer.headers().get("server").is_some_and(|name| name == "llama.cpp"))
}

#[cfg(test)]
mod tests {
    use std::io::{Read, Write};
    use std::net::TcpListener;

    use super::*;

    fn server_named(name: &'static str) -> u16 {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = listener.local_addr().unwrap().port();
        std::thread::spawn(move || {
            for mut connection in listener.incoming().flatten() {
                assert!(connection.read(&mut [0; 1024]).unwrap() > 0);
                write!(connection, "HTTP/1.1 200 OK\r\nServer: {name}\r\nContent-Length: 0\r\n\r\n").unwrap();
            }
        });
        port
    }

    #[test]
    fn the_older_port_is_taken_only_for_a_server_that_names_itself() {
        crate::base::http::install_tls();
        let [llama, second_llama, app, second_app] = ["llama.cpp", "llama.cpp", "gunicorn", "nginx"].map(server_named);
        assert_eq!(port_among([llama, second_llama]), llama);
        assert_eq!(port_among([app, llama]), llama);
        assert_eq!(port_among([app, second_app]), app);
    }
}
