// Gets an element ready for input. The input itself comes from the browser, as a user's would.

/* global playwright, injected, subject, Obstructed, describe, locateOne, ancestry, requireState */
/* exported ready, aim, throughFrame, guard, unguard, pointerArrived, watchDragging, isDragging, fill, heldValue, select, focusTarget, checkedState, fileInput, setFiles */

/** Scrolling to each in turn gets an element out from under a sticky header or footer. */
const ALIGNMENTS = /** @type {const} */ (["end", "center", "start"]);

/** @type {{stop(): any} | undefined} */
let interceptor;
/** @type {Event | undefined} */
let dragStart;
let pointerSeen = false;
addEventListener("mousemove", () => (pointerSeen = true), true);

function target() {
  if (!subject.target?.isConnected) throw new Obstructed({ kind: "unstable", why: "was replaced" });
  return subject.target;
}

/**
 * @param {Locator} locator
 * @param {string[]} states
 * @param {boolean} frameVisible
 */
function ready(locator, states, frameVisible) {
  const element = locateOne(locator);
  for (const state of states) requireState(element, state, frameVisible);
}

/** @returns {Promise<void>} */
function nextFrame() {
  return new Promise((resolve, reject) => {
    requestAnimationFrame(() => resolve());
    if (window === top) return;
    setTimeout(() => reject(new Obstructed({ kind: "hidden", why: "is in a frame that is out of sight" })), 1000);
  });
}

function place() {
  return JSON.stringify(target().getBoundingClientRect());
}

async function requireStable() {
  await nextFrame();
  const before = place();
  await nextFrame();
  if (place() === before) return;
  throw new Obstructed({ kind: "unstable", why: "keeps moving", expected: "at rest", actual: "moving" });
}

/** @returns {DOMRect[]} */
function boxes(element = target()) {
  if (getComputedStyle(element).display !== "contents") return [...element.getClientRects()];
  const range = new Range();
  range.selectNodeContents(element);
  return [...range.getClientRects()];
}

/** @param {ScrollLogicalPosition} [alignment] scrolls only if need be without one */
function scrollToTarget(alignment) {
  const boxed = (/** @type {Element} */ it) => it.getClientRects().length > 0;
  const element = [target(), ...target().querySelectorAll("*"), ...ancestry(target())].find(boxed) ?? target();
  const rect = element.getBoundingClientRect();
  const centre = document.elementFromPoint(rect.left + rect.width / 2, rect.top + rect.height / 2);
  const inWindow = rect.top >= 0 && rect.left >= 0 && rect.bottom <= innerHeight && rect.right <= innerWidth;
  if (!alignment && window === top && inWindow && element.contains(centre)) return;
  const outside = rect.bottom <= 0 || rect.right <= 0 || rect.top >= innerHeight || rect.left >= innerWidth;
  const block = alignment ?? (outside ? "center" : "nearest");
  element.scrollIntoView({ block, inline: alignment ?? "nearest", behavior: "instant" });
}

/** @param {[number, number]} position from the corner of the subject's padding box */
function pointAt([x, y]) {
  const { left, top } = target().getBoundingClientRect();
  return { x: left + target().clientLeft + x, y: top + target().clientTop + y };
}

/**
 * An element may be larger than what shows it, so that no alignment brings a given position into sight.
 * @param {[number, number]} position
 */
function scrollToPosition(position) {
  for (const holder of [...ancestry(target()).slice(1), window]) {
    if (holder === document.scrollingElement) continue;
    const box = holder instanceof Element ? holder.getBoundingClientRect() : new DOMRect(0, 0, innerWidth, innerHeight);
    const { x, y } = pointAt(position);
    const left = x < box.left || x >= box.right ? x - box.left - box.width / 2 : 0;
    const top = y < box.top || y >= box.bottom ? y - box.top - box.height / 2 : 0;
    holder.scrollBy({ left, top, behavior: "instant" });
  }
}

/**
 * @param {[number, number] | null} position
 * @returns {Point | undefined}
 */
function pointOf(position) {
  if (position) {
    const { x, y } = pointAt(position);
    return x >= 0 && y >= 0 && x < innerWidth && y < innerHeight ? { x, y } : undefined;
  }
  for (const box of boxes()) {
    const [left, right] = [Math.max(box.left, 0), Math.min(box.right, innerWidth)];
    const [top, bottom] = [Math.max(box.top, 0), Math.min(box.bottom, innerHeight)];
    const shown = right > left && (right - left) * (bottom - top) > 0.99;
    if (shown) return { x: (left + right) / 2, y: (top + bottom) / 2 };
  }
  return undefined;
}

/**
 * @param {Point | undefined} point
 * @param {Element} element
 * @returns {Obstructed | undefined}
 */
function coverAt(point, element) {
  subject.cover = undefined;
  if (!point) return new Obstructed({ kind: "hidden", why: "is outside the viewport", expected: "in the viewport" });
  if (injected.expectHitTarget(point, element) === "done") return undefined;
  let cover = document.elementFromPoint(point.x, point.y) ?? document.documentElement;
  for (let inner; (inner = cover.shadowRoot?.elementFromPoint(point.x, point.y)) && inner !== cover; ) cover = inner;
  subject.cover = cover;
  const ignores = getComputedStyle(element).pointerEvents === "none" || element.closest("[inert]");
  const why = ignores ? "ignores the pointer, which reaches" : "is covered by";
  return new Obstructed({ kind: "covered", why, expected: "under the pointer", elements: [describe(cover)] });
}

/**
 * Finds the point at which the pointer reaches the subject.
 * @param {[number, number] | null} position
 * @param {boolean} still nothing is pending in the page, so nothing can move unless we scroll it
 * @param {number} round how often a frame around this one has been covered
 */
async function aim(position, still, round) {
  const first = round ? ALIGNMENTS[(round - 1) % ALIGNMENTS.length] : undefined;
  // A frame is only drawn once it is in sight.
  if (window !== top) scrollToTarget(first);
  if (!still || window !== top) await requireStable();
  let cover;
  for (const alignment of [first, ...ALIGNMENTS]) {
    const before = place();
    scrollToTarget(alignment);
    if (position) scrollToPosition(position);
    if (place() !== before) await requireStable();
    const point = pointOf(position);
    cover = coverAt(point, injected.retarget(target(), "button-link"));
    if (!cover) return point;
  }
  throw cover;
}

/**
 * Turns a point inside the subject, an iframe, into a point in this document.
 * @param {Point} inner
 */
async function throughFrame(inner) {
  const frame = /** @type {HTMLElement} */ (target());
  const [box, style] = [frame.getBoundingClientRect(), getComputedStyle(frame)];
  const scale = (/** @type {number} */ drawn, /** @type {number} */ laidOut) =>
    Math.abs(drawn - laidOut) < 1 ? 1 : drawn / laidOut;
  const x = (frame.clientLeft + parseFloat(style.paddingLeft) + inner.x) * scale(box.width, frame.offsetWidth);
  const y = (frame.clientTop + parseFloat(style.paddingTop) + inner.y) * scale(box.height, frame.offsetHeight);
  /** @type {[number, number]} */
  const position = [x - frame.clientLeft, y - frame.clientTop];
  // A frame in another process scrolls the documents around it late, if at all.
  if (!pointOf(position)) {
    scrollToPosition(position);
    await requireStable();
  }
  const point = pointOf(position);
  const cover = coverAt(point, frame);
  if (cover) throw cover;
  return point;
}

/** Whether the mouse has moved over this document since the last call. */
async function pointerArrived() {
  await nextFrame();
  const arrived = pointerSeen;
  pointerSeen = false;
  return arrived;
}

function watchDragging() {
  dragStart = undefined;
  addEventListener("dragstart", (event) => (dragStart = event), { capture: true, once: true });
}

/** Whether the browser's own dragging has begun since `watchDragging`. */
async function isDragging() {
  await nextFrame();
  return dragStart !== undefined && !dragStart.defaultPrevented;
}

/**
 * Swallows the coming pointer events if something else has slid under the pointer by then.
 * @param {"mouse" | "hover"} action
 */
function guard(action) {
  interceptor?.stop();
  interceptor = injected.setupHitTargetInterceptor(target(), action, undefined, false);
}

function unguard() {
  const result = interceptor?.stop() ?? "done";
  interceptor = undefined;
  if (result !== "done") throw new Obstructed({ kind: "unstable", why: "was covered as the pointer reached it" });
}

/**
 * @param {string} value
 * @returns {boolean} whether the value has still to be typed
 */
function fill(value) {
  return injected.fill(target(), value) === "needsinput";
}

/** @returns {string} */
function heldValue() {
  return injected.retarget(target(), "follow-label").value ?? "";
}

/** @param {string} value */
function select(value) {
  const result = injected.selectOptions(target(), [{ valueOrLabel: value }]);
  if (Array.isArray(result)) return;
  if (result === "error:optionnotenabled") throw new Obstructed({ kind: "disabled", why: "has that option disabled" });
  /** @type {HTMLOptionElement[]} */
  const options = [...injected.retarget(target(), "follow-label").options].slice(0, 50);
  const actual = options.map((option) => playwright.normalizeWhiteSpace(option.label)).join(", ");
  throw new Obstructed({ kind: "mismatch", why: "has no such option", expected: value, actual });
}

function focusTarget() {
  injected.focusNode(target(), true);
}

/** @returns {{matches: boolean, isRadio?: boolean}} */
function checkedState() {
  return injected.elementState(target(), "checked");
}

/** @param {number} count */
function fileInput(count) {
  const input = injected.retarget(target(), "follow-label");
  if (!input.matches("input[type=file i]")) throw new Error("Not a file input");
  if (count > 1 && !input.multiple) throw new Error("The input takes only one file");
  subject.target = input;
}

/** @param {{name: string, mimeType: string, buffer: string}[]} files */
function setFiles(files) {
  injected.setInputFiles(target(), files);
}
