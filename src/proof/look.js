/**
 * Describes the page for the probes that compare one state with another.
 *
 * @param {{
 *   role(element: Element): string | null,
 *   name(element: Element): string,
 *   isVisible(element: Element): boolean,
 *   isEnabled(element: Element): boolean,
 *   locate(locator: object): Element[],
 * }} engine
 * @param {object | null} locator The element that the next step acts on.
 */
// eslint-disable-next-line no-unused-vars
function look(engine, locator) {
  const MOST = 400;

  /** @param {string} selector */
  const visible = (selector) => [...document.querySelectorAll(selector)].filter((it) => engine.isVisible(it)).slice(0, MOST);

  /** Whether a pointer can reach the element. One that must first be scrolled to is taken to be in reach.
   * @param {Element} element */
  function isInReach(element) {
    const box = element.getClientRects()[0] ?? element.getBoundingClientRect();
    const [x, y] = [box.left + box.width / 2, box.top + box.height / 2];
    if (x + scrollX < 0 || y + scrollY < 0 || !element.checkVisibility({ opacityProperty: true })) return false;
    const hit = document.elementFromPoint(x, y);
    return !hit || element.contains(hit);
  }

  /** Whether the element is in a box that does not scroll with the page.
   * @param {Element | null} element
   * @returns {boolean} */
  const floats = (element) => !!element && (getComputedStyle(element).position === "fixed" || floats(element.parentElement));

  /** @param {Element} element */
  function isUnderOverlay(element) {
    const box = element.getBoundingClientRect();
    const hit = document.elementFromPoint(box.left + box.width / 2, box.top + box.height / 2);
    if (!hit || element.contains(hit) || hit.contains(element) || !floats(hit)) return false;
    const cover = hit.getBoundingClientRect();
    return cover.width * cover.height > (innerWidth * innerHeight) / 2;
  }

  /** @param {Element} element */
  const keyOf = (element) => element.getAttribute("name") ?? element.id;

  /** @param {Element} element */
  function describeTarget(element) {
    const form = element.closest("form");
    const typed = "textarea, input:not([type]), input[type=text]";
    const fields = /** @type {HTMLInputElement[]} */ ([...(form?.querySelectorAll(typed) ?? [])]);
    const submitters = [...(form?.querySelectorAll("button:not([type=button], [type=reset]), [type=submit]") ?? [])];
    const method = element.getAttribute("formmethod") ?? form?.getAttribute("method") ?? "";
    const submits = submitters.length === 0 || submitters.includes(element) || element.matches("input:not([type=button])");
    const options = element instanceof HTMLSelectElement ? [...element.options] : [];
    return {
      key: keyOf(element),
      posts: submits && method.toLowerCase() === "post",
      other_submitters: submitters.filter((other) => other !== element).length,
      discloses: element.matches("summary, [aria-expanded], [aria-haspopup], [aria-controls], [popovertarget]"),
      floats: floats(element),
      switches: element.matches("[type=checkbox], [role=checkbox], [role=switch], [aria-pressed]"),
      options: options.filter((option) => option.value && !option.disabled).map((option) => [option.value, option.label]),
      fields: fields
        .filter((field) => engine.isVisible(field) && !field.readOnly && !field.disabled)
        .map((field) => ({ key: keyOf(field), value: field.value })),
    };
  }

  function stored() {
    try {
      return JSON.stringify([localStorage, sessionStorage].map((storage) => Object.entries(storage).sort())) + document.cookie;
    } catch {
      return ""; // An error page or a sandboxed one has no storage.
    }
  }

  const target = locator && engine.locate(locator)[0];
  const lines = (document.body?.innerText ?? "").split("\n").map((line) => line.replace(/\s+/g, " ").trim());
  return {
    url: location.href,
    lines: lines.filter(Boolean).slice(0, 5 * MOST),
    controls: visible("a[href], button, summary, input[type=submit], input[type=button], [role=button], [role=tab]").map(
      (element) => ({
        role: engine.role(element) ?? "",
        name: engine.name(element),
        usable: engine.isEnabled(element) && isInReach(element),
        covered: isUnderOverlay(element),
      }),
    ),
    choices: visible("select").map((select) => ({ name: engine.name(select), options: describeTarget(select).options })),
    lists: [...document.querySelectorAll("tbody, ul, ol, [role=list]")]
      .slice(0, MOST)
      .map((list) => [...list.children].filter((item) => engine.isVisible(item)).length),
    stored: stored().slice(0, 200_000),
    has_planted_element: document.querySelector("[data-proofloop]") !== null,
    target: target ? describeTarget(target) : null,
  };
}
