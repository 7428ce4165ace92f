// The entry points that proofloop calls. See tab/engine.rs.

/* global playwright, subject, Obstructed, locate, expectElement, expectText, expectNoText */
/* global ready, aim, throughFrame, guard, unguard, pointerArrived, fill, select, focusTarget, checkedState, fileInput, setFiles */
/* global watchDragging, isDragging, heldValue, summary, describeSubject, refusedField, explain, accessibilityTree, shownTexts, concealTexts, revealTexts */

/** What `Tab::evaluate` hands to its function. */
const toolkit = {
  role: (/** @type {Element} */ element) => playwright.getAriaRole(element),
  name: (/** @type {Element} */ element) =>
    playwright.normalizeWhiteSpace(playwright.getElementAccessibleNameText(element, false)),
  isVisible: (/** @type {Element} */ element) => playwright.isElementVisible(element),
  isEnabled: (/** @type {Element} */ element) => !playwright.getAriaDisabled(element),
  locate: (/** @type {Locator} */ locator) => locate(locator),
};

/** @type {Record<string, (...args: any[]) => unknown>} */
const methods = {
  ...{ expectElement, expectText, expectNoText },
  ...{ ready, aim, throughFrame, guard, unguard, pointerArrived, fill, select, focusTarget, checkedState, fileInput, setFiles },
  ...{ watchDragging, isDragging, heldValue },
  ...{ summary, describeSubject, refusedField, explain, accessibilityTree, shownTexts, concealTexts, revealTexts },
  title: () => document.title.slice(0, 20_000),
  isSubjectVisible: () => playwright.isElementVisible(subject.target),
};

/**
 * @param {string} method
 * @param {unknown[]} args
 * @returns {Promise<{value: unknown} | {obstruction: Obstruction}>}
 */
async function call(method, args) {
  try {
    return { value: (await methods[method](...args)) ?? null };
  } catch (error) {
    if (error instanceof Obstructed) return { obstruction: error.obstruction };
    const reason = error instanceof Error ? error.message : String(error);
    const why = `cannot be used: ${reason.charAt(0).toLowerCase()}${reason.slice(1)}`;
    return { obstruction: { kind: "mismatch", why, fatal: true } };
  }
}

Object.assign(globalThis, { proofloop: { call, toolkit, subject } });
