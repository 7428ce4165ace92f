// Checks expectations. Each function returns if its expectation holds, and throws Obstructed if not.

/* global playwright, injected, subject, Obstructed, describe, locate, locateOne, requireState, clipperOf */
/* exported expectElement, expectText, expectNoText */

/**
 * @param {string} why
 * @param {string} expected
 * @param {string} actual
 */
function mismatch(why, expected, actual) {
  return new Obstructed({ kind: "mismatch", why, expected, actual: actual.slice(0, 20_000) });
}

/**
 * @param {Locator} locator
 * @param {Conditions} conditions
 * @param {boolean} frameVisible
 */
function expectElement(locator, { count, ...conditions }, frameVisible) {
  const matches = locate(locator);
  subject.target = matches[0];
  if (count !== undefined && count !== matches.length) {
    if (!matches.length) throw new Obstructed({ kind: "not_found", why: "was not found", expected: `${count}`, actual: "0" });
    throw mismatch("has the wrong number of matches", `${count}`, `${matches.length}`);
  }
  const asked = Object.keys(conditions);
  if (!asked.length && count !== undefined) return;
  if (!matches.length && asked.length === 1 && conditions.visible === false) return;

  const element = locateOne(locator, matches);
  const { clipped, visible = asked.length && clipped === undefined ? undefined : true, enabled, checked } = conditions;
  if (visible !== undefined) requireState(element, visible ? "visible" : "hidden", frameVisible);
  if (enabled !== undefined) requireState(element, enabled ? "enabled" : "disabled", frameVisible);
  if (checked !== undefined) requireState(element, checked ? "checked" : "unchecked", frameVisible);
  if (clipped !== undefined) expectClipped(element, clipped);
  expectContent(element, conditions);
}

/**
 * @param {Element} element
 * @param {boolean} wanted
 */
function expectClipped(element, wanted) {
  const clipper = clipperOf(element);
  if (wanted === Boolean(clipper)) return;
  if (!clipper) throw mismatch("is shown whole", "clipped", "whole");
  const mistake = { kind: /** @type {const} */ ("mismatch"), expected: "whole", actual: "clipped" };
  if (clipper === element) throw new Obstructed({ ...mistake, why: "is too small for its content" });
  if (clipper === document.documentElement) throw new Obstructed({ ...mistake, why: "is cut off by the window's edge" });
  subject.cover = clipper;
  throw new Obstructed({ ...mistake, why: "is cut off by", elements: [describe(clipper)] });
}

/**
 * @param {Element} element
 * @param {Conditions} conditions
 */
function expectContent(element, { text, exact_text: exactText, value, attribute = {}, style = {} }) {
  const normal = playwright.normalizeWhiteSpace;
  const shown = () => normal(playwright.elementText(new Map(), element).full);
  if (text !== undefined && !shown().includes(normal(text))) throw mismatch("lacks the text", text, shown());
  if (exactText !== undefined && shown() !== normal(exactText)) throw mismatch("has other text", exactText, shown());
  if (value !== undefined) {
    const field = injected.retarget(element, "follow-label");
    if (!field.matches("input, textarea, select")) throw new Error("Not an input element");
    if (field.value !== value) throw mismatch("has another value", value, field.value);
  }
  for (const [name, wanted] of Object.entries(attribute)) {
    const actual = element.getAttribute(name);
    if (actual === null) throw mismatch(`has no ${name} attribute`, wanted, "");
    if (actual !== wanted) throw mismatch(`has another ${name} attribute`, wanted, actual);
  }
  for (const [name, wanted] of Object.entries(style)) {
    const actual = getComputedStyle(element).getPropertyValue(name);
    if (actual === wanted) continue;
    subject.property = name;
    throw mismatch(`has another ${name}`, wanted, actual);
  }
}

/** @param {string} text */
function expectText(text) {
  const matches = locate({ text });
  const shown = matches.find((element) => playwright.isElementVisible(element));
  Object.assign(subject, { target: shown ?? matches[0], cover: undefined, property: undefined });
  if (shown) return;
  if (matches.length) throw new Obstructed({ kind: "hidden", why: "is hidden", expected: text, actual: "hidden" });
  throw new Obstructed({ kind: "not_found", why: "is not on the page", expected: text });
}

/** @param {string} text */
function expectNoText(text) {
  const shown = locate({ text }).find((element) => playwright.isElementVisible(element));
  Object.assign(subject, { target: shown, cover: undefined, property: undefined });
  if (!shown) return;
  const element = describe(shown);
  throw new Obstructed({ kind: "mismatch", why: "is still shown in", actual: element.text, elements: [element] });
}
