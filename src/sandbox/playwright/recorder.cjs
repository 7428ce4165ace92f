// Records each call that a suite makes of Playwright. Every call passes through one method of Playwright's connection,
// which is the only private part that this relies on. Without it, tests still run, and leave no recording.
"use strict";

const { createHash } = require("node:crypto");
const { plan, requireInProject } = require("./plan.cjs");
const { Witness, aside, currentTest, isAside, nextId, note } = require("./witness.cjs");

/** @typedef {InstanceType<typeof Witness>} ContextWitness */
/** @typedef {(object: any, method: string, params: any, ...rest: unknown[]) => Promise<any>} Send */

const ENTRIES = ["fill", "type", "keyboardType", "keyboardInsertText"];
const ACTIONS = [...ENTRIES, "goto", "reload", "goBack", "click", "dblclick", "tap", "check", "uncheck", "selectOption", "press", "keyboardPress"];
/** Calls that neither do nor read anything that a journey would. */
const HOUSEKEEPING = /^(updateSubscription|waitForEventInfo|__\w+|newPage|close|dispose\w*|screenshot|setDefault\w+|ariaSnapshot|snapshotForAI|requests|response)$/;

/** @type {WeakMap<object, ContextWitness>} */
const witnesses = new WeakMap();
let isAttached = false;

function attach() {
  const connection = requireInProject("@playwright/test").chromium._connection;
  if (isAttached || typeof connection?.sendMessageToServer !== "function") return;
  isAttached = true;
  /** @type {Send} */
  const send = connection.sendMessageToServer.bind(connection);
  /** @type {Send} */
  connection.sendMessageToServer = (object, method, params, ...rest) => {
    const forward = (changed = params) => send(object, method, changed, ...rest);
    return isAside() ? forward() : intercept(object, method, params, forward);
  };
}

/**
 * @param {any} object
 * @param {string} method
 * @param {any} params
 * @param {(params?: any) => Promise<any>} forward
 */
async function intercept(object, method, params, forward) {
  switch (`${object._type}.${method}`) {
    case "BrowserType.launch":
      return launch({ ...params, headless: true }, forward);
    case "Browser.newContext": {
      const result = await forward();
      const witness = new Witness(result.context._object);
      witnesses.set(witness.context, witness);
      note({ kind: "context", context: witness.id, viewport: params.viewport, state: params.storageState, stateId: idOf(params.storageState) });
      await witness.begin();
      return result;
    }
    case "BrowserContext.newPage": {
      const result = await forward();
      await witnesses.get(object)?.adopt(result.page._object);
      return result;
    }
    case "BrowserContext.storageState": {
      const state = await forward();
      note({ kind: "saved", context: witnesses.get(object)?.id, stateId: idOf(state) });
      return state;
    }
    case "BrowserContext.close":
      await witnesses.get(object)?.end();
      return forward();
    case "APIRequestContext.fetch":
      note({ kind: "call", method: "request", params: { method: params.method } });
      return forward(withHeaders({ ...params, url: moved(params.url) }));
    case "Dialog.accept":
    case "Dialog.dismiss":
      note({ kind: "dialog", answer: method, message: object.message() });
      return forward();
  }
  const page = object._type === "Page" ? object : object._type === "Frame" ? object.page() : undefined;
  const witness = witnesses.get(page?.context() ?? object);
  if (!witness || HOUSEKEEPING.test(method)) return forward();
  return record(witness, page, object, method, method === "goto" ? { ...params, url: moved(params.url) } : params, forward);
}

/**
 * Takes proofloop's own Chromium where Playwright's was never downloaded.
 * @param {any} params
 * @param {(params: any) => Promise<any>} forward
 */
async function launch(params, forward) {
  try {
    return await forward(params).catch((error) => {
      if (!plan.browser || !/doesn't exist|is not found/.test(error.message)) throw error;
      return forward({ ...params, channel: undefined, executablePath: plan.browser });
    });
  } catch (error) {
    note({ kind: "breakdown", why: `the suite's browser did not start: ${String(error).split("\n")[0]}` });
    throw error;
  }
}

/**
 * @param {ContextWitness} witness
 * @param {import("@playwright/test").Page | undefined} page
 * @param {any} object
 * @param {string} method
 * @param {any} params
 * @param {(params: any) => Promise<any>} forward
 */
async function record(witness, page, object, method, params, forward) {
  const test = currentTest()?.testId;
  const isAction = !!page && ACTIONS.includes(method);
  const paused = isAction && (await witness.prepare(page));
  const isInFrame = object._type === "Frame" && object !== page?.mainFrame();
  const call = { kind: "call", test, context: witness.id, tab: page && witness.tabOf(page), isInFrame, method, params: brief(params), paused };
  // A call that outlives its test is answered only after the test's end, so its beginning is noted by itself.
  const id = nextId();
  note({ ...call, id });
  const began = Date.now();
  const answer = forward(params);
  const [outcome] = await Promise.allSettled([answer]);
  const result = outcome.status === "fulfilled" ? outcome.value : undefined;
  // In older releases, an assertion that fails is an answer and not an error.
  const hasFailed = outcome.status === "rejected" || (method === "expect" && result?.matches === params.isNot);
  const isPassword = ENTRIES.includes(method) && (await holdsPassword(object, params.selector ?? ":focus"));
  note({ kind: "answer", test, id, hasFailed, isPassword, value: result?.value, url: page?.url(), durationMs: Date.now() - began });
  if (hasFailed && page) await witness.capture(page);
  return answer;
}

/**
 * @param {import("@playwright/test").Frame | import("@playwright/test").Page} frame
 * @param {string} selector
 */
async function holdsPassword(frame, selector) {
  const isPassword = (/** @type {any[]} */ fields) => (fields.length ? fields.some((it) => (it.control ?? it).type === "password") : undefined);
  // A field that was never found can be told only by what the test calls it.
  return (await aside(() => frame.locator(selector).evaluateAll(isPassword))) ?? /pass/i.test(selector);
}

/** Uploaded bytes and the code of `evaluate` are of no use to a journey. */
const brief = (/** @type {object} */ params) => ({ ...params, payloads: undefined, arg: undefined, source: undefined });

/** Tells one saved sign-in from another. */
function idOf(/** @type {any} */ state) {
  const cookies = (state?.cookies ?? []).map((/** @type {any} */ it) => [it.name, it.value]);
  const stored = (state?.origins ?? []).map((/** @type {any} */ it) => it.localStorage);
  return cookies.length + stored.length ? createHash("sha256").update(JSON.stringify([cookies, stored])).digest("hex") : undefined;
}

/** Where the base URL was replaced, an address on the former one follows it. */
function moved(/** @type {string} */ url) {
  const former = plan.formerOrigins.find((origin) => URL.canParse(url) && new URL(url).origin === origin);
  return former ? new URL(plan.site).origin + url.slice(former.length) : url;
}

/** Adds the config's headers to a request of the `request` fixture, if it goes to the app. */
function withHeaders(/** @type {any} */ params) {
  const headers = Object.entries(plan.headers).map(([name, value]) => ({ name, value }));
  const goesToApp = Witness.isOfApp(new URL(params.url, plan.site));
  return headers.length && goesToApp ? { ...params, headers: [...(params.headers ?? []), ...headers] } : params;
}

module.exports = { attach };
