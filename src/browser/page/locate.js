// Finds elements with Playwright's own engines. These scripts run in an isolated world, out of the page's reach.

/* global playwright */
/* exported injected, subject, Obstructed, describe, locate, locateOne, ancestry, requireState */

const injected = new playwright.InjectedScript(window, {
  browserName: "chromium",
  customEngines: [],
  isUtilityWorld: true,
  stableRafCount: 1,
  testIdAttributeName: "data-testid",
});

/**
 * What the latest attempt was about, for the calls that follow it.
 * @type {{target?: Element, cover?: Element, property?: string}}
 */
const subject = {};

class Obstructed extends Error {
  /** @param {Obstruction} obstruction */
  constructor(obstruction) {
    super(obstruction.why);
    this.obstruction = obstruction;
  }
}

/**
 * Text is cut generously here. proofloop cuts it to size once it has masked the secrets in it.
 * @param {Element} element
 * @returns {Described}
 */
function describe(element, withText = true) {
  // A form's fields shadow its properties by name, so these come from the prototype.
  const read = (/** @type {string} */ name) => Reflect.get(Element.prototype, name, element);
  const attributes = [...read("attributes")].slice(0, 40).map(({ name, value }) => [name, value.slice(0, 10_000)]);
  const text = withText ? playwright.elementText(new Map(), element).normalized.slice(0, 10_000) : "";
  return { tag: read("localName"), attributes: Object.fromEntries(attributes), text };
}

/**
 * @param {Element} element
 * @returns {Element[]} the element and its ancestors, nearest first
 */
function ancestry(element) {
  const chain = [];
  for (let it = element; it && chain.length < 200; it = playwright.parentElementOrShadowHost(it)) chain.push(it);
  return chain;
}

/**
 * @param {Locator} locator
 * @param {boolean} includeHidden
 * @returns {string}
 */
function selectorOf(locator, includeHidden) {
  const { role, name, label, placeholder, text, test_id: testId, css, exact, has_text: hasText, nth, within } = locator;
  const parts = within ? [selectorOf(within, includeHidden)] : [];
  if (role !== undefined) parts.push(playwright.getByRoleSelector(role, { name, exact, includeHidden }));
  else if (label !== undefined) parts.push(playwright.getByLabelSelector(label, { exact }));
  else if (placeholder !== undefined) parts.push(playwright.getByPlaceholderSelector(placeholder, { exact }));
  else if (text !== undefined) parts.push(playwright.getByTextSelector(text, { exact }));
  else if (testId !== undefined) parts.push(playwright.getByTestIdSelector("data-testid", testId));
  else parts.push(locator.selector ?? `css=${css}`);
  if (hasText) parts.push(`internal:has-text=${playwright.escapeForTextSelector(hasText, false)}`);
  if (nth !== undefined) parts.push(`nth=${nth}`);
  return parts.join(" >> ");
}

/**
 * @param {Locator} locator
 * @returns {Element[]}
 */
function locate(locator, includeHidden = false) {
  return injected.querySelectorAll(injected.parseSelector(selectorOf(locator, includeHidden)), document);
}

/**
 * Makes the only match the subject.
 * @param {Locator} locator
 */
function locateOne(locator, matches = locate(locator)) {
  Object.assign(subject, { target: undefined, cover: undefined, property: undefined });
  if (matches.length === 1) return (subject.target = matches[0]);
  const [expected, actual] = ["1 match", `${matches.length} matches`];
  if (!matches.length) throw new Obstructed({ kind: "not_found", why: "was not found", expected, actual });
  const elements = matches.slice(0, 5).map((element) => describe(element));
  const why = `matches ${matches.length} elements:`;
  throw new Obstructed({ kind: "ambiguous", why, fatal: true, expected, actual, elements });
}

/**
 * @param {Element} element
 * @param {string} state
 * @param {boolean} frameVisible
 */
function requireState(element, state, frameVisible) {
  const { matches, received } = injected.elementState(element, state, frameVisible);
  if (matches) return;
  if (received === "error:notconnected") throw new Obstructed({ kind: "unstable", why: "was replaced" });
  const actual = received === "readOnly" ? "read-only" : received;
  const kind = actual === "hidden" ? "hidden" : ["disabled", "read-only"].includes(actual) ? "disabled" : "mismatch";
  throw new Obstructed({ kind, why: `is ${actual}`, expected: state, actual });
}
