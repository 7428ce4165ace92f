// Drives `proofloop mcp` with the official client, in a project whose last commit is broken.
// Usage: node mcp.mjs PACKAGES BINARY
import assert from "node:assert/strict";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { setTimeout as sleep } from "node:timers/promises";

const [packages, command] = process.argv.slice(2);
const require = createRequire(`${packages}/`);
const { Client } = require("@modelcontextprotocol/client");
const { StdioClientTransport } = require("@modelcontextprotocol/client/stdio");

async function connect(mode, ...flags) {
  const client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode } });
  await client.connect(new StdioClientTransport({ command, args: ["mcp", ...flags], env: process.env }));
  const call = async (name, args, options) => {
    const result = await client.callTool({ name, arguments: args }, { timeout: 300_000, onprogress() {}, ...options });
    return { ...result, text: result.content[0].text };
  };
  return { client, call };
}

const runOf = (text) => text.match(/\d{8}-\d{6}-[0-9a-f]{6}/)[0];
const broken = readFileSync("basket.js", "utf8");
const { client, call } = await connect("auto");

const { tools } = await client.listTools();
assert.deepEqual(tools.map((tool) => tool.name), ["verify", "check", "review", "repair", "try_journey", "details", "dispute"]);
assert.match((await call("check")).text, /^Verdict: failing[^]*basket\.js:[^]*6 coins/);
assert.match((await call("review")).text, /^Verdict: healthy/);
const tried = await call("try_journey", { journey: "[[journey]]\nname = 'look'\nsteps = [{ goto = '/' }]" });
assert.match(tried.text, /^Verdict: healthy[^]*button "Add up"/);
const missed = await call("try_journey", { journey: "[[journey]]\nname = 'look'\nsteps = [{ goto = '/' }, { expect_text = 'Cake' }]" });
assert.match(missed.text, /^Verdict: failing[^]*Cake/);
for (const [name, args] of [["verify", { accept_test_changes: true }], ["details", { run_id: "../.." }]]) {
  assert.equal((await call(name, args)).isError, true);
}
await assert.rejects(call("approve"), /no tool/);

writeFileSync("basket.js", broken.replace("count + PRICE", "count - PRICE"));
const progress = [];
const failing = await call("verify", {}, { onprogress: (notice) => progress.push(notice.progress) });
assert.match(failing.text, /^Verdict: failing/);
assert.ok(progress.length > 1 && progress.every((value, index) => index === 0 || value > progress[index - 1]));
assert.equal((await call("verify")).text, failing.text);
const details = await call("details", { run_id: runOf(failing.text), pictures: true });
assert.equal(details.content[2].mimeType, "image/png");

writeFileSync("basket.js", broken.replace("count + PRICE", "count * PRICE"));
assert.match((await call("verify")).text, /^Verdict: verified_awaiting_human_approval[^]*earlier runs in this session/);

const stopper = new AbortController();
await assert.rejects(call("verify", { fresh: true }, { signal: stopper.signal, onprogress: (it) => /patched/.test(it.message) && stopper.abort() }));
const isCancelled = (run) => !run.startsWith(".") && readFileSync(`artifacts/runs/${run}/events.jsonl`, "utf8").includes("was cancelled");
for (let tries = 0; !readdirSync("artifacts/runs").some(isCancelled); tries++) {
  assert.ok(tries < 300, "the run went on");
  await sleep(100);
}
await client.close();

const impatient = await connect("legacy", "--wait", "0");
let answer = await impatient.call("check");
assert.match(answer.text, /no verdict yet/);
const run_id = runOf(answer.text);
while (/no verdict yet/.test(answer.text)) answer = await sleep(100).then(() => impatient.call("details", { run_id }));
assert.match(answer.text, /^Verdict: healthy/);
await impatient.client.close();
