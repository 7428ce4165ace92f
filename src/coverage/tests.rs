//! The collectors in real runtimes. `tests/it/sandbox/coverage.rs` has them in servers, under confinement.

use std::collections::BTreeMap;
use std::fs;
use std::process::Stdio;
use std::sync::Arc;

use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, Command};

use super::*;
use crate::sandbox::Collector;
use crate::source::SourceFile;

/// A program that answers each line of its input with one line. Its first file is watched.
struct Program {
    process: Child,
    collector: Collector,
    file: Arc<SourceFile>,
    _folder: tempfile::TempDir,
}

impl Program {
    fn start(command: &str, files: &[(&str, &str)], own: &[(&str, &str)]) -> Program {
        let folder = tempfile::Builder::new().prefix("my café").tempdir().unwrap();
        let root = folder.path();
        for (path, text) in files {
            fs::create_dir_all(root.join(path).parent().unwrap()).unwrap();
            fs::write(root.join(path), text).unwrap();
        }
        let (path, text) = files[0];
        let collector = Collector::install(root, root, vec![(path.to_owned(), root.join(path))]).unwrap();
        let own: BTreeMap<String, String> =
            own.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect();
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("exec {command}")]).current_dir(root).envs(&own).envs(collector.variables(&own));
        let process = shell.stdin(Stdio::piped()).stdout(Stdio::piped()).kill_on_drop(true).spawn().unwrap();
        Program { process, collector, file: Arc::new(SourceFile::new(path, text.into())), _folder: folder }
    }

    async fn ask(&mut self, line: &str) -> String {
        self.process.stdin.as_mut().unwrap().write_all(format!("{line}\n").as_bytes()).await.unwrap();
        let mut answer = String::new();
        BufReader::new(self.process.stdout.as_mut().unwrap()).read_line(&mut answer).await.unwrap();
        answer.trim().to_owned()
    }

    async fn mark(&self) -> Mark {
        Mark { reports: self.collector.read().await.reports.len() }
    }

    /// Whether each of these parts of the watched file ran.
    async fn ran<const N: usize>(&self, since: Mark, parts: [&str; N]) -> [Ran; N] {
        let files = vec![FileCoverage::new(&self.file, &self.file)];
        let coverage = server::read(&self.collector.read().await, since, files);
        assert!(coverage.loaded(&self.file.path));
        parts.map(|part| {
            let start = self.file.text.find(part).unwrap();
            coverage.ran(&self.file.path, start..start + part.len())
        })
    }

    /// The watched file sets `WORD` at its start, and answers "a" with "first" and "b" with "second".
    async fn tells_each_answer_apart(&mut self, suffix: &str) {
        let parts = ["WORD", "first", "second", "remark"];
        assert_eq!(self.ask("a").await, format!("first {suffix}"));
        assert_eq!(self.ran(Mark::default(), parts).await, [Ran::Yes, Ran::Yes, Ran::No, Ran::Unknown]);
        let mark = self.mark().await;
        self.ask("b").await;
        assert_eq!(self.ran(mark, parts).await, [Ran::No, Ran::No, Ran::Yes, Ran::Unknown]);
        let mark = self.mark().await;
        self.ask("a").await;
        assert_eq!(self.ran(mark, parts).await, [Ran::No, Ran::Yes, Ran::No, Ran::Unknown]);
        assert_eq!(self.ran(Mark::default(), parts).await, [Ran::Yes, Ran::Yes, Ran::Yes, Ran::Unknown]);
    }
}

const PYTHON: &str = r#""""Zoë's."""
from __future__ import annotations
import builtins, concurrent.futures, sys
WORD = builtins.OWN
def answer(line):
    """documented"""
    if line == "a":
        return "first"
    else:
        # remark
        return "second"
def serve():
    for line in sys.stdin:
        text = concurrent.futures.ThreadPoolExecutor().submit(answer, line.strip()).result()
        print(text, WORD, answer.__doc__, flush=True)
if __name__ == "__main__":
    serve()
"#;

#[tokio::test]
async fn python_reports_a_module_and_a_main_script_and_runs_the_apps_own_sitecustomize() {
    let files = [("app.py", PYTHON), ("own/sitecustomize.py", "import builtins\nbuiltins.OWN = 'own'\n")];
    for command in ["python3 -m app", "python3 app.py"] {
        Program::start(command, &files, &[("PYTHONPATH", "own")]).tells_each_answer_apart("own documented").await;
    }
}

const NODE: &str = "const WORD = globalThis.own; // é😀
export function answer(line) {
  if (line === 'a') {
    return `first ${WORD}`;
  } else {
    // remark
    return 'second';
  }
}
";

#[tokio::test]
async fn node_reports_a_worker_and_keeps_the_apps_own_options() {
    let main = "const worker = new (require('worker_threads').Worker)('./worker.mjs').on('message', console.log);
        require('readline').createInterface(process.stdin).on('line', (line) => worker.postMessage(line));";
    let worker = "import { parentPort } from 'worker_threads'; import { answer } from './lib.mjs';
        parentPort.on('message', (line) => line === 'hang' ? hang() : parentPort.postMessage(answer(line)));
        function hang() { parentPort.postMessage(''); Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0); }";
    let files = [("lib.mjs", NODE), ("main.js", main), ("worker.mjs", worker), ("own.js", "globalThis.own = 'own';")];
    let mut program = Program::start("node main.js", &files, &[("NODE_OPTIONS", "--require ./own.js")]);
    program.tells_each_answer_apart("own").await;

    // A thread that does not answer may have run anything.
    let mark = program.mark().await;
    program.ask("hang").await;
    assert_eq!(program.ran(mark, ["second"]).await, [Ran::Unknown]);
}

#[tokio::test]
async fn node_leads_from_a_built_file_to_its_source() {
    let source = "console.log('built' as string);\nfunction idle() {\n  never();\n}\n";
    let built = format!("'use strict';\n{}//# sourceMappingURL=app.js.map", source.replace(" as string", ""));
    let map = serde_json::json!({
        "version": 3, "sources": ["../app.ts"], "sourcesContent": [source], "names": [], "mappings": ";AAAA;AACA;AACA",
    });
    let files = [("app.ts", source), ("dist/app.js", &built), ("dist/app.js.map", &map.to_string())];
    let mut program = Program::start("sh -c 'read line; node dist/app.js'", &files, &[]);
    assert_eq!(program.ask("").await, "built");
    assert_eq!(program.ran(Mark::default(), ["console", "never"]).await, [Ran::Yes, Ran::No]);
}

#[tokio::test]
async fn php_reports_each_run_and_runs_the_apps_own_prepended_file() {
    let app =
        "<?php\nif ($argv[1] === 'a') {\n  echo 'first ', OWN, PHP_EOL;\n} else {\n  echo 'second', PHP_EOL;\n}\n";
    let own = [("own/own.ini", "auto_prepend_file = own/own.php\n"), ("own/own.php", "<?php const OWN = 'own';")];
    let command = "sh -c 'while read line; do php app.php $line; done'";
    let mut program = Program::start(command, &[("app.php", app), own[0], own[1]], &[("PHP_INI_SCAN_DIR", ":own")]);
    let parts = ["first", "else", "second"];
    assert_eq!(program.ask("a").await, "first own");
    assert_eq!(program.ran(Mark::default(), parts).await, [Ran::Yes, Ran::Unknown, Ran::No]);
    let mark = program.mark().await;
    program.ask("b").await;
    assert_eq!(program.ran(mark, parts).await, [Ran::No, Ran::Unknown, Ran::Yes]);
}
