// Loaded into every Node process of a suite. Leads the suite's fixed addresses, such as localhost:3000, to the copy
// under test: for Node's own connections, and for each Chromium that it launches.
"use strict";

const childProcess = require("node:child_process");
const net = require("node:net");
const { plan } = require("./plan.cjs");

const LOOPBACK = ["localhost", "127.0.0.1", "::1", "0.0.0.0"];
const RULES_FLAG = "--host-resolver-rules=";

/** @param {{host?: string, port?: number | string}} options */
function routed(options) {
  const host = options.host ?? "localhost";
  const port = LOOPBACK.includes(host) ? plan.routes[String(options.port)] : undefined;
  if (port) return { ...options, host: "127.0.0.1", port };
  return plan.barredHosts.includes(host) ? { ...options, host: `${host}.invalid` } : options;
}

const connect = net.Socket.prototype.connect;
/**
 * @this {net.Socket}
 * @param {any[]} args
 */
net.Socket.prototype.connect = function (...args) {
  const [first, second] = args;
  if (Array.isArray(first)) {
    // `net.connect` hands on a list that it has marked, so the list itself must stay.
    first[0] = routed(first[0]);
  } else if (typeof first === "object") {
    args[0] = routed(first);
  } else if (typeof first === "number") {
    const host = typeof second === "string" ? second : undefined;
    args.splice(0, host ? 2 : 1, routed({ port: first, host }));
  }
  return Reflect.apply(connect, this, args);
};

function resolverRules() {
  const hosts = LOOPBACK.map((host) => (host.includes(":") ? `[${host}]` : host));
  const ports = Object.entries(plan.routes).flatMap(([from, to]) => hosts.map((host) => `MAP ${host}:${from} 127.0.0.1:${to}`));
  const others = plan.defaultRoute ? hosts.map((host) => `MAP ${host}:* 127.0.0.1:${plan.defaultRoute}`) : [];
  return [...ports, ...others, ...plan.barredHosts.map((host) => `MAP ${host} ~NOTFOUND`)];
}

const spawn = childProcess.spawn;
/** @param {any[]} args */
childProcess.spawn = function (...args) {
  /** @type {string[]} */
  const flags = args[1];
  if (Array.isArray(flags) && flags.includes("--remote-debugging-pipe")) {
    const own = flags.filter((flag) => flag.startsWith(RULES_FLAG));
    const rules = [...resolverRules(), ...own.map((flag) => flag.slice(RULES_FLAG.length))];
    args[1] = [RULES_FLAG + rules.join(","), ...flags.filter((flag) => !own.includes(flag))];
  }
  return Reflect.apply(spawn, this, args);
};

// The config that stands beside the team's calls this. It is the same text for every kind of module.
Object.assign(globalThis, { proofloopConfig: (/** @type {any} */ own) => require("./config.cjs").adapt(own) });
