// Reports V8's coverage of the watched files, and of scripts that were made from them, from each Node process and
// thread. `mod.rs` describes the files that it reads and writes. Node 10 must be able to read this one.
"use strict";

const { appendFileSync, readFileSync, realpathSync } = require("fs");
const path = require("path");
const { fileURLToPath } = require("url");

const POLL_MS = 20;

const read = (name) => readFileSync(path.join(__dirname, name), "utf8");
const report = (entry) => appendFileSync(path.join(__dirname, "log"), JSON.stringify(entry) + "\n");
const fileOf = (url) => (url.startsWith("file:") ? fileURLToPath(url) : url);

/** The app matters more than its coverage. */
function quietly(action) {
  try {
    return action();
  } catch {
    return undefined;
  }
}

function start() {
  const listed = read("watched").split("\0");
  const watched = new Set(listed.map((file) => quietly(() => realpathSync(file))));
  const names = listed.map((file) => path.basename(file));
  const thread = `${process.pid}-${process.hrtime().join("")}`;
  const session = new (require("inspector").Session)();
  /** The address of each script's source map. */
  const maps = new Map();
  /** Whether each script is watched. */
  const judged = new Map();

  /** A session in its own thread answers at once. */
  function ask(method, parameters) {
    let answer;
    session.post(method, parameters, (_, result) => (answer = result));
    return answer;
  }

  function sourceMap(scriptId, file) {
    // The debugger slows the loading of scripts, so it is enabled late. Disabling it would erase the counts.
    if (maps.size === 0) {
      ask("Debugger.enable");
      ask("Debugger.setSkipAllPauses", { skip: true });
    }
    const address = maps.get(scriptId);
    if (!address) return undefined;
    const inline = address.split(";base64,")[1];
    if (inline) return Buffer.from(inline, "base64").toString();
    return quietly(() => readFileSync(path.resolve(path.dirname(file), address), "utf8"));
  }

  /** Reports the script's text if it is watched, and says whether it is. */
  function introduce(scriptId, file) {
    const isWatched = watched.has(file);
    if (!isWatched && (file === __filename || !file.includes("/") || /^node:|\/node_modules\//.test(file))) return false;
    const map = sourceMap(scriptId, file);
    if (!isWatched && !(map && names.some((name) => map.includes(name)))) return false;
    let source = ask("Debugger.getScriptSource", { scriptId }).scriptSource;
    if (isWatched && !map && /\.[cm]?ts$/.test(file)) {
      // Node runs TypeScript by blanking the types, which leaves everything else in its place.
      const text = readFileSync(file, "utf8");
      if (source.lastIndexOf("\n\n//# sourceURL=") === text.length) source = text;
    }
    report({ script: { id: `${thread}-${scriptId}`, source, map } });
    return true;
  }

  function reportCounts() {
    for (const { scriptId, url, functions } of ask("Profiler.takePreciseCoverage").result) {
      if (!judged.has(scriptId)) judged.set(scriptId, introduce(scriptId, quietly(() => fileOf(url)) || ""));
      if (judged.get(scriptId)) report({ counts: { id: `${thread}-${scriptId}`, functions } });
    }
  }

  let round = Number(read("round"));
  function answerNewRound() {
    const asked = Number(read("round"));
    if (asked === round) return;
    round = asked;
    reportCounts();
    report({ running: { thread, round } });
  }

  function end() {
    reportCounts();
    report({ ended: { thread } });
  }

  session.connect();
  session.on("Debugger.scriptParsed", ({ params }) => maps.set(params.scriptId, params.sourceMapURL));
  ask("Profiler.enable");
  ask("Profiler.startPreciseCoverage", { callCount: true, detailed: true });
  report({ running: { thread, round } });
  setInterval(() => quietly(answerNewRound), POLL_MS).unref();
  process.on("exit", () => quietly(end));
}

quietly(start);
