// Finds what cuts an element off. What a user can scroll to is not cut off.

/* global ancestry */
/* exported clipperOf */

/** Layout rounds, so one pixel is no evidence. */
const SLACK = 1;
const AXES = /** @type {const} */ ([
  { overflow: "overflowX", start: "left", end: "right", content: "scrollWidth", room: "clientWidth" },
  { overflow: "overflowY", start: "top", end: "bottom", content: "scrollHeight", room: "clientHeight" },
]);

/** @param {string} overflow */
const cuts = (overflow) => overflow === "hidden" || overflow === "clip";

/**
 * The ancestors whose overflow applies to the element, which a positioned box may skip, and whether it is fixed to the window.
 * @param {Element} element
 */
function containersOf(element) {
  let { position } = getComputedStyle(element);
  const containers = ancestry(element).slice(1).filter((outer) => {
    const style = getComputedStyle(outer);
    const holdsAll = style.transform !== "none" || style.filter !== "none" || /layout|paint|strict|content/.test(style.contain);
    const isSkipped = position === "fixed" || (position === "absolute" && style.position === "static");
    if (isSkipped && !holdsAll) return false;
    position = style.position;
    return style.display !== "inline" && style.display !== "contents";
  });
  return { containers, isFixed: position === "fixed" };
}

/**
 * @param {Element} element
 * @returns {Element | undefined} the element itself if its content does not fit, and the root for the window's edge
 */
function clipperOf(element) {
  const [root, { containers, isFixed }] = [document.documentElement, containersOf(element)];
  // The overflow of the root, or else of the body, is the window's.
  const ruler = getComputedStyle(root).overflow === "visible" ? document.body : root;
  for (const { overflow, start, end, content, room } of AXES) {
    if (cuts(getComputedStyle(element)[overflow]) && element[content] > element[room] + SLACK) return element;
    let box = element.getBoundingClientRect();
    const sticksOutOf = (/** @type {DOMRect} */ outer) => box[start] < outer[start] - SLACK || box[end] > outer[end] + SLACK;
    for (const outer of containers.filter((it) => it !== root && it !== ruler)) {
      const rule = getComputedStyle(outer)[overflow];
      if (rule === "visible" || !sticksOutOf(outer.getBoundingClientRect())) continue;
      if (cuts(rule)) return outer;
      box = outer.getBoundingClientRect();
    }
    const { scrollWidth, scrollHeight } = document.scrollingElement ?? root;
    const left = getComputedStyle(root).direction === "rtl" ? innerWidth - scrollWidth - scrollX : -scrollX;
    const scrolls = !isFixed && !cuts(getComputedStyle(ruler)[overflow]);
    if (sticksOutOf(scrolls ? new DOMRect(left, -scrollY, scrollWidth, scrollHeight) : new DOMRect(0, 0, innerWidth, innerHeight))) return root;
  }
  return undefined;
}
