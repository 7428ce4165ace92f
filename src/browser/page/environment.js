// Sets up a new document, before its own scripts run and in their world.

/* global around, trackActivity */
/* exported prepareDocument */

/** @param {DocumentOptions} options */
function prepareDocument({ clockOffset, allowedHosts, routes, lookupMarker, pausesOnLeaving }) {
  const key = Symbol.for("proofloop");
  if (key in window) return;
  Object.defineProperty(window, key, { value: trackActivity() });
  if (lookupMarker) reportMissedLookups(lookupMarker);
  if (allowedHosts || Object.keys(routes).length) steerSockets(allowedHosts, routes);
  if (clockOffset !== null) shiftClock(clockOffset);
  if (pausesOnLeaving) pauseOnLeaving();
  limitConsole();
}

/** Coverage is lost with the document, and by the time proofloop hears of a navigation it can no longer ask. */
function pauseOnLeaving() {
  /** @type {any} */ (window).navigation?.addEventListener("navigate", (/** @type {any} */ { destination }) => {
    // eslint-disable-next-line no-debugger
    if (!destination.sameDocument) debugger;
  });
}

/** A flood would hold up the connection that all journeys share. */
function limitConsole() {
  let budget = 1000;
  const names = "log info warn error debug trace dir dirxml table count group groupCollapsed groupEnd clear timeLog";
  const cut = (/** @type {unknown} */ it) => (typeof it === "string" ? it.slice(0, 50_000) : it);
  /** @type {Parameters<typeof around>[2]} */
  const ration = (call, args) => (budget-- > 0 ? call(args.slice(0, 20).map(cut)) : undefined);
  for (const name of names.split(" ")) around(console, name, ration);
  around(console, "assert", (call, args) => (args[0] ? undefined : ration(call, args, console)));
}

/** @param {number} offset in milliseconds */
function shiftClock(offset) {
  const page = /** @type {any} */ (globalThis);
  const [NativeDate, nativeNow] = [Date, Date.now];
  const now = () => nativeNow() + offset;
  page.Date = NativeDate.prototype.constructor = new Proxy(NativeDate, {
    apply: () => new NativeDate(now()).toString(),
    construct: (target, args, as) => Reflect.construct(target, args.length ? args : [now()], as),
  });
  around(NativeDate, "now", now);

  const formats = Intl.DateTimeFormat.prototype;
  const nativeFormat = Object.getOwnPropertyDescriptor(formats, "format")?.get;
  around(formats, "formatToParts", (call, [date = now()]) => call([date]));
  Object.defineProperty(formats, "format", {
    get() {
      const format = nativeFormat?.call(this);
      return (date = now()) => format(date);
    },
  });

  const instant = () => page.Temporal.Instant.fromEpochMilliseconds(now());
  const zoned = (zone = "UTC") => instant().toZonedDateTimeISO(zone);
  around(page.Temporal?.Now, "instant", instant);
  around(page.Temporal?.Now, "zonedDateTimeISO", (_, [zone]) => zoned(zone));
  for (const kind of ["DateTime", "Date", "Time"]) {
    around(page.Temporal?.Now, `plain${kind}ISO`, (_, [zone]) => zoned(zone)[`toPlain${kind}`]());
  }
}

/**
 * Request interception does not see sockets.
 * @param {string[] | null} allowedHosts
 * @param {Record<string, number>} routes
 */
function steerSockets(allowedHosts, routes) {
  around(window, "WebSocket", (call, [address, ...rest]) => {
    const url = new URL(address, document.baseURI);
    if (["localhost", "127.0.0.1"].includes(url.hostname) && url.port in routes) {
      url.port = String(routes[url.port]);
      return call([url.href, ...rest]);
    }
    const allows = (/** @type {string} */ host) =>
      host.startsWith("*.") ? url.hostname.endsWith(host.slice(1)) : host === url.hostname || host === url.host;
    if (!allowedHosts || allowedHosts.some(allows)) return call([address, ...rest]);
    url.port = "1"; // Chromium refuses this port without connecting, and the page sees an ordinary failure.
    return call([url.href, ...rest]);
  });
}

/**
 * Logs each selector that finds nothing. A console message carries the caller's position for free.
 * @param {string} marker
 */
function reportMissedLookups(marker) {
  const { debug } = console;
  const seen = new Set();
  /** @type {Record<string, (argument: string) => string>} */
  const selectors = {
    getElementById: (id) => `#${id}`,
    getElementsByClassName: (names) => names.trim().replace(/^|\s+/g, "."),
    getElementsByName: (name) => `[name="${name}"]`,
    querySelector: String,
    querySelectorAll: String,
    closest: String,
  };
  for (const { prototype } of [Document, DocumentFragment, Element]) {
    for (const [name, toSelector] of Object.entries(selectors)) {
      around(prototype, name, (call, args) => {
        const found = call(args);
        const missed = found === null || (!(found instanceof Node) && found.length === 0);
        if (!missed || typeof args[0] !== "string" || seen.size >= 200) return found;
        const selector = toSelector(args[0]);
        if (!seen.has(selector)) debug(marker, selector);
        seen.add(selector);
        return found;
      });
    }
  }
}
