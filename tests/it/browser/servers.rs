//! Apps that are not one plain server: those that speak TLS, and those with a second port.

use super::{journey, text};
use crate::support::Project;

const SECURE: &str = r#"
const fs = require("node:fs");
const keys = { key: fs.readFileSync("key.pem"), cert: fs.readFileSync("cert.pem") };
require("node:https").createServer(keys, (request, response) => {
  response.writeHead(200, { "content-type": "text/html" });
  response.end(fs.readFileSync(request.url === "/" ? "index.html" : "help.html", "utf8").replace("SITE", process.env.PROOFLOOP_URL));
}).listen(process.env.PORT, "127.0.0.1");
"#;

/// The page asks a second server by `fetch`, with a preflight, and by a socket. That server opens late.
const TWO_SERVERS: &str = r#"
const http = require("node:http"), crypto = require("node:crypto");
const api = http.createServer((request, response) => {
  response.writeHead(200, { "access-control-allow-origin": "*", "access-control-allow-headers": "*" }).end("Stock: 4");
});
api.on("upgrade", (request, socket) => {
  const key = request.headers["sec-websocket-key"] + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11";
  const accept = crypto.createHash("sha1").update(key).digest("base64");
  socket.on("error", () => {}).write(`HTTP/1.1 101 OK\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Accept: ${accept}\r\n\r\n`);
});
setTimeout(() => api.listen(18734, "127.0.0.1"), 500);
http.createServer((request, response) => response.writeHead(200, { "content-type": "text/html" }).end(`<body><script>
  fetch("http://localhost:18734/stock", { headers: { "x-shop": "1" } }).then((it) => it.text()).then((it) => document.body.append(it));
  new WebSocket("ws://127.0.0.1:18734/").onopen = () => document.body.append("Live");
</script>`)).listen(process.env.PORT, "127.0.0.1");
"#;

#[test]
fn an_app_with_a_self_signed_certificate_is_repaired() {
    let certified = rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap();
    let steps =
        "{ goto = '/' }, { expect_text = 'At https://' }, { click = { role = 'link' } }, { expect_text = 'Ordering' }";
    let project = Project::new(&[
        ("proofloop.toml", "app.start = 'node server.js'\ngate.allow = ['*.html']\nrepair.repeats = 1"),
        ("server.js", SECURE),
        ("key.pem", &certified.signing_key.serialize_pem()),
        ("cert.pem", &certified.cert.pem()),
        ("index.html", "<p>At SITE</p>\n<a href='/help' hidden>Help</a>\n"),
        ("help.html", "<h1>Ordering</h1>\n"),
        ("acceptance/help.toml", &format!("[[journey]]\nname = 'help'\nsteps = [{steps}]")),
    ]);
    let report = project.run(&["repair", "--json", "--no-memory"]).exits(0).json();
    assert_eq!(journey(&report, "help")["failure"]["step"], 2);
    assert_eq!(report["status"], "verified_awaiting_human_approval");
}

#[test]
fn a_page_of_the_apps_second_server_is_reached_with_no_setting() {
    Project::copy_of("cases/faults/second-port").run(&["check"]).exits(0);
}

#[test]
fn a_second_server_that_is_named_is_waited_for() {
    let journey =
        "[[journey]]\nname = 'stock'\nsteps = [{ goto = '/' }, { expect_text = 'Stock: 4' }, { expect_text = 'Live' }]";
    let config = "app.start = 'node server.js'\napp.other_ports = [18734]\nbrowser.allow_hosts = []";
    let project =
        Project::new(&[("proofloop.toml", config), ("server.js", TWO_SERVERS), ("acceptance/a.toml", journey)]);
    project.run(&["check"]).exits(0);

    project.replace("proofloop.toml", "[18734]", "[18735]\napp.ready_timeout_seconds = 1");
    let report = project.run(&["check", "--json"]).exits(3).json();
    assert!(text(&report["summary"]).contains("did not listen on port 18735"), "{}", report["summary"]);
}
