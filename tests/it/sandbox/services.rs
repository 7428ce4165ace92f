//! Real services behind `services`, and users who are not root.

use std::fs;
use std::net::TcpListener;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use super::*;

const NOBODY: u32 = 65534;
const PASSWORD: &str = "correct-horse-battery";

fn is_root() -> bool {
    nix::unistd::geteuid().is_root()
}

fn unprivileged(command: &mut Command) -> &mut Command {
    if is_root() { command.uid(NOBODY).gid(NOBODY) } else { command }
}

fn hand_over(folder: &Path) {
    if is_root() {
        assert!(
            Command::new("chown").args(["-R", &format!("{NOBODY}:{NOBODY}")]).arg(folder).status().unwrap().success()
        );
    }
}

/// Runs the binary as a user who is not root, with a home of its own and the system's programs.
fn run_unprivileged(project: &Project, args: &[&str]) -> Ran {
    let binary = project.beside("proofloop");
    assert!(Command::new("cp").arg(env!("CARGO_BIN_EXE_proofloop")).arg(&binary).status().unwrap().success());
    fs::create_dir(project.beside("home")).unwrap();
    hand_over(&project.beside(""));
    let usual = project.command(args);
    let mut command = Command::new(binary);
    command.args(args).current_dir(project.folder()).env_clear();
    command.envs(usual.get_envs().filter_map(|(name, value)| Some((name, value?))));
    command.env("HOME", project.beside("home")).env("PATH", "/usr/local/bin:/usr/bin:/bin").env("PGPASSWORD", PASSWORD);
    unprivileged(&mut command).output().unwrap().into()
}

struct Postgres {
    server: Child,
    port: u16,
    _folder: tempfile::TempDir,
}

impl Postgres {
    fn start() -> Postgres {
        let versions = fs::read_dir("/usr/lib/postgresql").expect("run scripts/test to install PostgreSQL");
        let programs = versions.map(|it| it.unwrap().path().join("bin")).find(|it| it.join("initdb").exists()).unwrap();
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("password"), PASSWORD).unwrap();
        hand_over(folder.path());
        let tool = |name: &str| {
            let mut command = Command::new(programs.join(name));
            unprivileged(&mut command)
                .args(["-D", "data"])
                .current_dir(&folder)
                .stdout(Stdio::null())
                .stderr(Stdio::null());
            command
        };
        assert!(
            tool("initdb").args(["-N", "-U", "app", "-A", "password", "--pwfile=password"]).status().unwrap().success()
        );
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let server =
            tool("postgres").args(["-F", "-k", "", "-h", "127.0.0.1", "-p", &port.to_string()]).spawn().unwrap();
        let postgres = Postgres { server, port, _folder: folder };
        eventually("PostgreSQL answers", || postgres.query("select 1").code == 0);
        postgres
    }

    fn query(&self, sql: &str) -> Ran {
        let address = format!("postgresql://app:{PASSWORD}@127.0.0.1:{}/postgres", self.port);
        Command::new("psql").args([&address, "-Atc", sql]).output().unwrap().into()
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        send(&self.server, Signal::SIGINT);
        self.server.wait().ok();
    }
}

#[test]
fn a_user_who_is_not_root_verifies_an_app_with_a_database_for_each_copy() {
    let postgres = Postgres::start();
    let project = site(&format!(
        r#"start = 'python3 server.py'
        include = ['node_modules']
        build = 'test $(stat -f -c %T node_modules) = overlayfs && touch node_modules/built && sh create.sh'
        teardown = 'dropdb blog_$PROOFLOOP_COPY'
        env = {{ PGHOST = '127.0.0.1', PGPORT = '{port}', PGUSER = 'app' }}
        secrets = ['PGPASSWORD']
        services = ['127.0.0.1:{port}']"#,
        port = postgres.port
    ));
    let create = "dropdb --if-exists blog_$PROOFLOOP_COPY && createdb blog_$PROOFLOOP_COPY
        psql blog_$PROOFLOOP_COPY -c \"create table people as select 'Ada' as name\"";
    project.write("create.sh", create);
    let server = "import os, subprocess, wsgiref.simple_server as server
def app(_, start):
    name = subprocess.check_output(['psql', 'blog_' + os.environ['PROOFLOOP_COPY'], '-Atc', 'select name from people'])
    start('200 OK', [('Content-Type', 'text/html')])
    return [b'Hallo ' + name]
server.make_server('127.0.0.1', int(os.environ['PORT']), app).serve_forever()\n";
    project.write("server.py", server);
    project.write("node_modules/a/index.js", "");
    project.replace("acceptance/journeys.toml", "'Hello'", "'Hello Ada'");
    let patch = greeting_patch(&project, "server.py");

    run_unprivileged(&project, &["verify", "--require-isolation", "--patch", &patch]).exits(0);

    assert_eq!(postgres.query("select count(*) from pg_database where datname like 'blog%'").stdout, "0\n");
    assert!(leftovers(&project).is_empty() && !project.folder().join("node_modules/built").exists());
}

/// The addresses and the name exist only in namespaces that this test makes.
#[test]
fn a_service_on_another_host_is_reached_by_its_name_or_address() {
    let script = "for host in db.test 192.0.2.1; do node ask.js $host | grep -x answered; done
        grep 'CapEff:.0*400$' /proc/self/status";
    let project = probe("services = ['db.test:443', '192.0.2.1:443']", script);
    project.write("ask.js", "require('net').connect(443, process.argv[2]).pipe(process.stdout);");
    let outer = r#"const { spawn, execSync } = require("child_process");
        execSync("ip link set lo up && ip address add 192.0.2.1/32 dev lo && mount --bind ../hosts /etc/hosts");
        require("net").createServer((it) => it.end("answered\n")).listen(443, "192.0.2.1", () =>
            spawn(process.argv[1], ["check", "--require-isolation"], { stdio: "inherit" }).on("exit", process.exit));"#;
    fs::write(project.beside("hosts"), "127.0.0.1 localhost\n192.0.2.1 db.test\n").unwrap();
    let usual = project.command(&["check"]);
    let mut command = Command::new("unshare");
    command.args(["--map-root-user", "--net", "--mount", "node", "-e", outer]).arg(usual.get_program());
    command
        .current_dir(project.folder())
        .env_clear()
        .envs(usual.get_envs().filter_map(|(name, value)| Some((name, value?))));
    Ran::from(command.output().unwrap()).exits(0);
}
