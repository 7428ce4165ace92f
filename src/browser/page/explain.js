// Gathers evidence: what is on the page, and why an element cannot be seen or reached.

/* global playwright, injected, subject, describe, locate, ancestry */
/* exported summary, describeSubject, refusedField, explain, accessibilityTree, shownTexts, concealTexts, revealTexts */

const HIDING = `display visibility content-visibility width height max-width max-height font-size transform scale
  overflow-x overflow-y clip-path position left top right bottom`.split(/\s+/);
const COVERING = "position z-index pointer-events display visibility top right bottom left width height".split(" ");

/** @type {Element[]} */
let textHolders = [];
/** @type {Animation[]} */
let concealments = [];

function everyElement() {
  return locate({ css: "*" }).slice(0, 20_000);
}

function summary() {
  const text = document.body?.innerText ?? document.documentElement?.textContent ?? "";
  return { title: document.title.slice(0, 10_000), text: text.slice(0, 100_000) };
}

/**
 * @param {Element} element
 * @returns {Described}
 */
function describeFully(element) {
  const ancestors = ancestry(element).slice(1, 30).map((ancestor) => describe(ancestor, false));
  return { ...describe(element), url: location.href, ancestors };
}

function describeSubject() {
  return subject.target ? describeFully(subject.target) : null;
}

function refusedField() {
  const field = /** @type {HTMLInputElement | null} */ (document.querySelector("form:not([novalidate]) :user-invalid"));
  return field && { ...describeFully(field), text: field.validationMessage };
}

function accessibilityTree() {
  const root = document.body ?? document.documentElement;
  return root ? injected.ariaSnapshot(root, { mode: "default" }).slice(0, 100_000) : "";
}

/**
 * The outermost element that keeps `element` from being seen, and how.
 * @param {Element} element
 * @returns {{by: Element, how: string, properties: string[]} | undefined}
 */
function hiderOf(element) {
  const outermostFirst = ancestry(element).reverse();
  const inherited = getComputedStyle(element).visibility;
  for (const by of outermostFirst) {
    const { display, visibility, contentVisibility } = getComputedStyle(by);
    if (display === "none") return { by, how: "display: none", properties: ["display"] };
    if (visibility !== "visible" && inherited !== "visible") {
      return { by, how: `visibility: ${visibility}`, properties: ["visibility"] };
    }
    if (by === element) continue;
    if (contentVisibility === "hidden") return { by, how: "content-visibility: hidden", properties: ["content-visibility"] };
    if (by.matches("details:not([open])") && !element.closest("summary")) return { by, how: "the closed state", properties: [] };
  }
  if (!playwright.isElementVisible(element)) return { by: element, how: "a size of zero", properties: HIDING };
  const by = outermostFirst.find((it) => it.matches("[aria-hidden=true i]"));
  return by && { by, how: "aria-hidden", properties: [] };
}

/** @param {CSSStyleSheet | CSSRule} group */
function isInForce(group) {
  if (group instanceof CSSSupportsRule) return CSS.supports(group.conditionText);
  if (group instanceof CSSStyleSheet && group.disabled) return false;
  return !("media" in group) || matchMedia(String(group.media)).matches;
}

/**
 * The style rules in force that could match an element, with their nested selectors spelled out.
 * @param {CSSStyleSheet | CSSGroupingRule} group
 * @param {string} url
 * @returns {Generator<{rule: CSSStyleRule, selector: string, url: string}>}
 */
function* rulesIn(group, url, parent = "") {
  if (!isInForce(group)) return;
  let rules;
  try {
    rules = group.cssRules;
  } catch {
    return; // A sheet from another origin cannot be read.
  }
  for (const rule of rules) {
    if (rule instanceof CSSImportRule) {
      if (rule.styleSheet && isInForce(rule)) yield* rulesIn(rule.styleSheet, rule.styleSheet.href ?? url);
    } else if (rule instanceof CSSStyleRule) {
      const selector = parent ? rule.selectorText.replaceAll("&", `:is(${parent})`) : rule.selectorText;
      yield { rule, selector, url };
      yield* rulesIn(/** @type {any} */ (rule), url, selector);
    } else if (rule instanceof CSSGroupingRule) yield* rulesIn(rule, url, parent);
  }
}

/**
 * The declarations of `properties` that apply to an element or its generated content, the later ones first.
 * @param {Element} element
 * @param {string[]} properties
 */
function styleRules(element, properties) {
  const root = /** @type {Document | ShadowRoot} */ (element.getRootNode());
  const blocks = [...root.styleSheets, ...root.adoptedStyleSheets]
    .flatMap((sheet) => [...rulesIn(sheet, sheet.href ?? location.href)])
    .filter(({ selector }) => {
      try {
        return element.matches(selector.replace(/::(before|after|backdrop)\b/g, ""));
      } catch {
        return false;
      }
    })
    .map(({ rule, url }) => ({ style: rule.style, selector: rule.selectorText, url }));
  if (element instanceof HTMLElement) blocks.push({ style: element.style, selector: "", url: location.href });
  return blocks.reverse().flatMap(({ style, selector, url }) =>
    properties.map((property) => ({ selector, property, value: style.getPropertyValue(property), url })).filter((it) => it.value),
  );
}

/**
 * What the page offers that a locator of this kind could have meant.
 * @param {Locator} locator
 * @returns {{kind: string, name: string}[]}
 */
function candidates(locator) {
  const texts = new Map();
  /** @type {(element: Element) => [string, string | null | undefined][]} */
  const namesOf = (element) => {
    if (locator.test_id !== undefined) return [["test id", element.getAttribute("data-testid")]];
    if (locator.css !== undefined) {
      const id = element.getAttribute("id");
      return [["element", id && `#${id}`], ...[...element.classList].map((name) => /** @type {[string, string]} */ (["element", `.${name}`]))];
    }
    if (!playwright.isElementVisible(element)) return [];
    if (locator.text !== undefined) {
      const { immediate, normalized } = playwright.elementText(texts, element);
      return immediate.join("").trim() || !element.children.length ? [["text", normalized]] : [];
    }
    if (locator.role !== undefined) {
      const role = playwright.getAriaRole(element);
      const name = role && playwright.getElementAccessibleNameText(element, false);
      if (name || role === locator.role) return [[role, name]];
      return element.children.length ? [] : [["text", playwright.elementText(texts, element).normalized || null]];
    }
    const label = playwright.getElementLabels(texts, element)[0]?.normalized;
    return [["field labelled", label], ["field with the placeholder", element.getAttribute("placeholder")]];
  };
  playwright.beginAriaCaches();
  try {
    const named = everyElement().flatMap(namesOf);
    return named.flatMap(([kind, name]) => (typeof name === "string" && name.length < 300 ? { kind, name } : [])).slice(0, 3000);
  } finally {
    playwright.endAriaCaches();
  }
}

/**
 * @param {Locator} locator what the failed step looked for
 * @param {Obstruction["kind"]} kind
 */
function explain(locator, kind) {
  // A role locator does not see hidden elements at all.
  if (kind === "not_found") subject.target = locate(locator, true).find(hiderOf);
  const { target, cover, property } = subject;
  const nothing = { candidates: kind === "not_found" ? candidates(locator) : [] };
  if (!target) return nothing;
  if (property) return { styleRules: styleRules(target, [property]) };
  if (kind === "covered" && cover) {
    const own = ancestry(cover).filter((it) => !it.contains(target));
    const lifted = ancestry(target).flatMap((it) => styleRules(it, it === target ? COVERING : ["pointer-events", "z-index"]));
    return { obstacle: describeFully(cover), styleRules: [...own.flatMap((it) => styleRules(it, COVERING)), ...lifted] };
  }
  if (kind === "mismatch") return { styleRules: styleRules(target, ["display", "visibility"]) };
  if (kind !== "hidden" && kind !== "not_found") return nothing;
  const hider = hiderOf(target);
  if (!hider) return { styleRules: ancestry(target).flatMap((it) => styleRules(it, HIDING)) };
  const { by, how, properties } = hider;
  return { ...nothing, obstacle: describeFully(by), hiddenBy: how, styleRules: styleRules(by, properties) };
}

/** Every text that a picture could show, for proofloop to look for secrets in. */
function shownTexts() {
  /** @type {(element: Element) => string} */
  const contentOf = (element) => {
    if (element instanceof HTMLInputElement) return element.type === "password" ? "" : element.value;
    if (element instanceof HTMLTextAreaElement) return element.value;
    if (element instanceof HTMLSelectElement) return element.selectedOptions[0]?.label ?? "";
    if (element.matches("script, style")) return "";
    const hasOwnText = (/** @type {Node} */ it) => [...it.childNodes].some((node) => node instanceof Text && node.data.trim());
    return [element, element.shadowRoot].map((it) => (it && hasOwnText(it) ? it.textContent : "")).join("");
  };
  /** @type {(element: Element) => string} */
  const textOf = (element) => {
    const generated = ["::before", "::after"].map((part) => getComputedStyle(element, part).content).filter((it) => it.includes('"'));
    return [contentOf(element), element.getAttribute("placeholder"), element.getAttribute("alt"), ...generated].filter(Boolean).join("\n");
  };
  textHolders = everyElement().filter(textOf);
  return textHolders.map((element) => textOf(element).slice(0, 20_000));
}

/**
 * Greys elements out with an animation, which the page's own observers do not notice.
 * @param {number[]} indexes into the result of `shownTexts`
 */
function concealTexts(indexes) {
  const grey = { filter: "contrast(0)", backgroundColor: "gray" };
  concealments = indexes.map((index) => textHolders[index].animate([grey, grey], { fill: "both" }));
}

function revealTexts() {
  for (const animation of concealments.splice(0)) animation.cancel();
}
