// Notes what the pages of a suite's browser do and show, one JSON line for each event. `trial/playwright/events.rs`
// reads them.
"use strict";

const { AsyncLocalStorage } = require("node:async_hooks");
const { appendFileSync } = require("node:fs");
const path = require("node:path");
const { setTimeout: sleep } = require("node:timers/promises");
const { plan, requireInProject } = require("./plan.cjs");

/** @typedef {import("@playwright/test").Page} Page */

const EVIDENCE_LIMIT_MS = 3000;
const LONGEST_PAUSE_MS = 3000;
const READING_TIME_MS = 1000;
const LULL_MS = 100;
const LONGEST_TEXT = 60_000;
const HIDE_DEV_BADGES = "[data-nextjs-toast], astro-dev-toolbar, #nuxt-devtools-container { display: none !important }";

const ownWork = new AsyncLocalStorage();
let serial = 0;

const nextId = () => `${process.pid}-${serial++}`;
const isAside = () => ownWork.getStore() === true;
/** Half of a surrogate pair would make the line unreadable as JSON. */
const wellFormed = (/** @type {string} */ text) => Buffer.from(text).toString();
const cut = (/** @type {string | null | undefined} */ text) => (text ? wellFormed(text.slice(0, LONGEST_TEXT)) : undefined);

/** @returns {import("@playwright/test").TestInfo | undefined} nothing outside a test, as in `globalSetup` */
function currentTest() {
  try {
    return requireInProject("@playwright/test").test.info();
  } catch {
    return undefined;
  }
}

/** @param {object} event */
function note(event) {
  const line = JSON.stringify({ test: currentTest()?.testId, ...event });
  appendFileSync(path.join(plan.output, `${process.pid}.jsonl`), `${line}\n`);
}

/**
 * Calls Playwright unrecorded. The test matters more than its evidence, so this neither throws nor waits long.
 * @template T
 * @param {() => Promise<T>} work
 * @returns {Promise<T | undefined>}
 */
function aside(work) {
  return Promise.race([ownWork.run(true, work).catch(() => undefined), sleep(EVIDENCE_LIMIT_MS, undefined, { ref: false })]);
}

/* global document */
/** Runs in the page. */
function shownTexts() {
  /** @type {(root: Document | ShadowRoot) => string[]} */
  const within = (root) =>
    [...root.querySelectorAll("*")].flatMap((/** @type {any} */ it) => [
      ...(it.matches("input:not([type=password], [type=hidden]), textarea") ? [it.value] : []),
      ...["placeholder", "alt"].flatMap((name) => it.getAttribute(name) ?? []),
      ...(it.shadowRoot ? [it.shadowRoot.textContent, ...within(it.shadowRoot)] : []),
    ]);
  return { text: document.body?.innerText ?? "", entered: within(document).join("\n") };
}

/** Watches one browser context. */
class Witness {
  id = nextId();
  /** @type {Page[]} */
  tabs = [];
  /** @type {Map<import("@playwright/test").Request, string>} */
  pending = new Map();
  /** @type {Map<Page, import("@playwright/test").CDPSession>} */
  profilers = new Map();
  /** @type {Page | undefined} */
  active;
  hasNavigated = false;
  /** Whether the page was captured at a failed call, with no action since. */
  hasCapture = false;

  /** @param {import("@playwright/test").BrowserContext} context */
  constructor(context) {
    this.context = context;
  }

  /** @param {URL} url */
  static isOfApp(url) {
    const isRouted = ["localhost", "127.0.0.1", "[::1]"].includes(url.hostname) && url.port in plan.routes;
    return isRouted || url.origin === new URL(plan.site).origin;
  }

  async begin() {
    await aside(async () => this.listen());
    if (Object.keys(plan.headers).length === 0) return;
    await aside(() => this.context.route(Witness.isOfApp, (route, request) => route.fallback({ headers: { ...request.headers(), ...plan.headers } })));
  }

  listen() {
    const { context, pending } = this;
    context.on("request", (request) => {
      const id = nextId();
      pending.set(request, id);
      this.hasNavigated ||= request.isNavigationRequest();
      note({ kind: "request", id, method: request.method(), url: cut(request.url()), resource: request.resourceType(), body: cut(request.postData()) });
    });
    context.on("response", (response) => {
      note({ kind: "response", id: pending.get(response.request()), status: response.status(), mimeType: response.headers()["content-type"] });
      pending.delete(response.request());
    });
    context.on("requestfailed", (request) => {
      note({ kind: "response", id: pending.get(request), error: request.failure()?.errorText });
      pending.delete(request);
    });
    context.on("console", (message) => note({ kind: "console", level: message.type(), text: cut(message.text()), ...message.location() }));
    context.on("weberror", (thrown) => note({ kind: "exception", message: cut(String(thrown.error())), stack: cut(thrown.error().stack) }));
    context.on("page", (page) => {
      this.tabOf(page);
      page.on("crash", () => note({ kind: "breakdown", why: "the page crashed" }));
      this.recordWaits(page);
    });
  }

  /**
   * `waitForURL` is worked out in the test's own process, so the connection never sees it.
   * @param {Page} page
   */
  recordWaits(page) {
    const wait = page.waitForURL.bind(page);
    page.waitForURL = async (...args) => {
      const [id, waiting] = [nextId(), wait(...args)];
      // The wait is often begun before the click that ends it, so its place among the calls is where it ends.
      const [{ status }] = await Promise.allSettled([waiting]);
      note({ kind: "call", id, context: this.id, tab: this.tabOf(page), method: "waitForURL", params: { url: args[0] } });
      note({ kind: "answer", id, hasFailed: status === "rejected", url: page.url() });
      return waiting;
    };
  }

  /** @param {Page} page */
  async adopt(page) {
    if (!plan.coverage || !this.isWatched()) return;
    await aside(async () => {
      const session = await this.context.newCDPSession(page);
      await session.send("Profiler.enable");
      await session.send("Profiler.startPreciseCoverage", { callCount: true, detailed: true });
      this.profilers.set(page, session);
    });
  }

  isWatched() {
    return plan.watched.includes(currentTest()?.testId ?? "");
  }

  /** @param {Page} page */
  tabOf(page) {
    if (!this.tabs.includes(page)) this.tabs.push(page);
    return this.tabs.indexOf(page);
  }

  /**
   * Comes before an action. At a person's pace it waits for the page, and returns whether there was anything to wait for.
   * @param {Page} page
   */
  async prepare(page) {
    Object.assign(this, { active: page, hasCapture: false });
    await this.readCoverage(page);
    if (!plan.paced || !this.isWatched()) return false;
    const [began, wasBusy] = [Date.now(), this.hasNavigated || this.pending.size > 0];
    do await sleep(LULL_MS);
    while (Date.now() - began < (this.pending.size ? LONGEST_PAUSE_MS : this.hasNavigated ? READING_TIME_MS : 0));
    this.hasNavigated = false;
    return wasBusy;
  }

  /** @param {Page} page */
  async readCoverage(page) {
    const profiler = this.profilers.get(page);
    const reading = profiler && (await aside(() => profiler.send("Profiler.takePreciseCoverage")));
    const scripts = reading?.result.filter(({ url }) => URL.canParse(url) && Witness.isOfApp(new URL(url)) && !url.includes("node_modules"));
    if (scripts) note({ kind: "coverage", scripts });
  }

  /** @param {Page} page */
  async capture(page) {
    const [shown, title, tree, png] = await Promise.all([
      aside(() => Promise.all(page.frames().map((frame) => frame.evaluate(shownTexts)))),
      aside(() => page.title()),
      aside(() => page.locator(":root").ariaSnapshot()),
      aside(() => page.screenshot({ caret: "initial", scale: "css", style: HIDE_DEV_BADGES })),
    ]);
    // proofloop keeps a picture only if it can tell that no secret is in it.
    const picture = shown && png && { png: png.toString("base64"), texts: wellFormed(shown.flatMap(Object.values).join("\n")) };
    note({ kind: "page", url: page.url(), title: cut(title), text: cut(shown?.[0].text), tree: cut(tree), picture });
    this.hasCapture = !!picture;
  }

  async end() {
    const [test, page] = [currentTest(), this.active];
    if (!page || page.isClosed()) return;
    await this.readCoverage(page);
    const hasFailed = !!test && test.status !== test.expectedStatus;
    if (hasFailed ? !this.hasCapture : this.isWatched()) await this.capture(page);
  }
}

module.exports = { Witness, aside, currentTest, isAside, nextId, note };
