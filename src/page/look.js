/* exported look */
/**
 * Lists a page's controls and text. It changes nothing in the page.
 * @param {Engine} engine
 * @param {{ basePath: string, targets: object[], watched: { locator: object, attributes: string[], styles: string[] }[] }} argument
 * `targets` are locators whose controls are to be marked. `watched` is what a journey's assertions read apart from text.
 */
function look(engine, { basePath, targets, watched }) {
  const MAX_CONTROLS = 400;
  const MAX_BLOCKS = 800;
  const NATIVE = "a[href], button, input:not([type=hidden]), select, textarea, summary";
  const WIDGET = ["button", "link", "tab", "menuitem", "menuitemcheckbox", "menuitemradio", "option", "switch",
    "checkbox", "radio", "treeitem"].map((role) => `[role=${role}]`).join();
  const EDITABLE = "[contenteditable=''], [contenteditable=true]";
  const CONTROL = `${NATIVE}, ${WIDGET}, ${EDITABLE}, [onclick]`;
  const FIELD = "input:not([type=hidden], [type=submit], [type=button], [type=reset], [type=image]), select, textarea";
  const BUTTON = "button, input[type=submit], input[type=button], input[type=image], [role=button]";
  const LAYOUT = "nav, aside, body > header, body > footer, [role=navigation], [role=banner], [role=contentinfo]";
  const LIVE = "[role=status], [role=alert], [aria-live], output, .flash, .alert, .error, .toast, .errorlist";
  /** What dev servers put on a page. An error that one shows is also an exception or a failed request. */
  const DEV_OVERLAY = `nextjs-portal, vite-error-overlay, astro-dev-toolbar, #nuxt-devtools-container,
    #webpack-dev-server-client-overlay`;
  const OWN_TEXT = `${CONTROL}, ${LIVE}, label`;
  const STATE_ATTRIBUTES = ["aria-expanded", "aria-selected", "aria-pressed", "aria-checked", "aria-sort", "data-theme",
    "data-state", "class", "type", "src"];

  /** @param {string | null | undefined} text */
  const tidy = (text) => (text ?? "").replace(/\s+/g, " ").trim();
  /** @param {Node} node */
  const parentOf = (node) => node.parentElement ?? (node.parentNode instanceof ShadowRoot ? node.parentNode.host : null);

  /**
   * @template T
   * @param {(element: Element) => T} compute
   * @returns {(element: Element) => T}
   */
  function cached(compute) {
    const known = new Map();
    return (element) => (known.has(element) ? known : known.set(element, compute(element))).get(element);
  }

  /** @type {Element[]} */
  const elements = [];
  /** @type {Text[]} */
  const texts = [];
  (function gather(/** @type {Node} */ parent) {
    for (const node of parent.childNodes) {
      if (node instanceof Text) texts.push(node);
      if (!(node instanceof Element) || node.matches(`head, script, style, noscript, template, ${DEV_OVERLAY}`)) continue;
      elements.push(node);
      if (node.shadowRoot) gather(node.shadowRoot);
      if (!node.matches("select, textarea, svg")) gather(node);
    }
  })(document);

  const styleOf = cached((element) => getComputedStyle(element));
  const isVisible = cached((element) => engine.isVisible(element));

  /** An id that a person wrote. Generated ones differ from run to run. */
  const idOf = cached((element) => {
    const id = element.getAttribute("id") ?? "";
    return /^[A-Za-z][A-Za-z_-]*\d?$/.test(id) && document.querySelectorAll(`#${id}`).length === 1 ? id : "";
  });

  /** @type {(element: Element) => string} */
  const cssOf = cached((element) => {
    const parent = parentOf(element);
    if (idOf(element)) return `#${idOf(element)}`;
    if (!parent || element === document.body) return element.localName;
    const twins = [...(element.parentNode?.children ?? [])].filter((other) => other.localName === element.localName);
    const place = twins.length > 1 ? `:nth-of-type(${twins.indexOf(element) + 1})` : "";
    return `${cssOf(parent)} > ${CSS.escape(element.localName)}${place}`;
  });

  /** Whether the element is one of a list of like things: a row, a card, a menu entry. */
  const isItem = cached((element) => {
    if (element.matches("li, tbody > tr, [role=row], [role=listitem]")) return true;
    if (!element.matches("div[class], article, a[class]") || element.children.length === 0) return false;
    /** @param {Element} one */
    const shape = (one) => [one.localName, one.classList[0], ...[...one.children].map((child) => child.localName)].join();
    /**
     * Only some cards of a list may end in a button.
     * @param {Element} one
     * @param {Element} other
     */
    const begins = (one, other) => one.children.length > 1 && shape(other).startsWith(`${shape(one)},`);
    /** @param {Element | null} other */
    const isAlike = (other) => other && (shape(other) === shape(element) || begins(other, element) || begins(element, other));
    const neighbours = [element.previousElementSibling, element.nextElementSibling];
    return neighbours.some(isAlike) && !element.querySelector("label, h1");
  });

  /** @type {(element: Element) => Element | null} */
  const itemOf = cached((element) => {
    const parent = parentOf(element);
    return isItem(element) ? element : parent && itemOf(parent);
  });

  /**
   * A selector for the element and its likes in the other items of its list.
   * @type {(element: Element) => string}
   */
  const slotOf = cached((element) => {
    const parent = parentOf(element);
    if (!parent || !itemOf(element)) return cssOf(element);
    const twins = [...parent.children].filter((other) => other.localName === element.localName);
    const place = !isItem(element) && twins.length > 1 ? `:nth-of-type(${twins.indexOf(element) + 1})` : "";
    return `${slotOf(parent)} > ${CSS.escape(element.localName)}${place}`;
  });

  /** The words that tell an item from the others: its heading, or else its wordiest text. */
  const titleOf = cached((item) => {
    const walker = document.createTreeWalker(item.querySelector("h2, h3, h4, h5") ?? item, NodeFilter.SHOW_TEXT);
    /** @param {string} text */
    const letters = (text) => text.replace(/\P{L}/gu, "").length;
    let best = "";
    while (walker.nextNode()) {
      const text = tidy(walker.currentNode.nodeValue);
      const weight = walker.currentNode.parentElement?.closest("button, select") ? 0.1 : 1;
      if (letters(text) * weight > letters(best) || !best) best = text;
    }
    return best.slice(0, 80);
  });

  /** @param {string} address */
  function local(address) {
    const url = URL.parse(address, document.baseURI);
    if (url?.origin !== location.origin || !`${url.pathname}/`.startsWith(basePath)) return null;
    return `/${url.pathname.slice(basePath.length)}${url.search}${url.hash}`;
  }

  /** Selectors of what a style sheet shows only under the pointer. */
  const shownOnHover = [...document.styleSheets].flatMap((sheet) => {
    /** @type {(rules: CSSRuleList) => string[]} */
    const search = (rules) => [...rules].flatMap((rule) => {
      if (rule instanceof CSSMediaRule) return matchMedia(rule.conditionText).matches ? search(rule.cssRules) : [];
      if (!(rule instanceof CSSStyleRule) || !/:hover[ >+~]/.test(rule.selectorText)) return [];
      const shows = rule.style.visibility === "visible" || !["", "none"].includes(rule.style.display);
      return shows ? [rule.selectorText.replaceAll(":hover", ":is(*)")] : [];
    });
    try {
      return search(sheet.cssRules);
    } catch {
      return []; // Another origin's sheet cannot be read.
    }
  });

  /** @param {Element} element */
  function hoverHost(element) {
    let host = shownOnHover.map((selector) => element.closest(selector)).find(Boolean) ?? null;
    if (!host || !(host === element || !isVisible(host) || itemOf(element))) return null;
    host = isVisible(host) ? itemOf(element) ?? parentOf(host) : parentOf(host);
    return host && isVisible(host) ? cssOf(host) : null;
  }

  /** @param {Element} element */
  function stateOf(element) {
    if (!isVisible(element)) return "hidden";
    const box = element.getClientRects()[0] ?? element.getBoundingClientRect();
    if (box.right + scrollX <= 0 || box.bottom + scrollY <= 0) return "hidden";
    if (!engine.isEnabled(element) || element.matches("input[readonly], textarea[readonly]")) return "disabled";
    const modal = document.querySelector(":modal");
    if (element.closest("[inert]") || (modal && !modal.contains(element))) return "covered";
    const root = /** @type {Document} */ (element.getRootNode());
    const top = root.elementFromPoint(box.left + box.width / 2, box.top + box.height / 2);
    return !top || element.contains(top) || top.closest("label")?.control === element ? "usable" : "covered";
  }

  /** The form of a control, or the small box that holds fields and their button without being one. */
  const formOf = cached((element) => {
    const form = /** @type {HTMLInputElement} */ (element).form;
    if (form || !element.matches(`${FIELD}, ${BUTTON}`) || itemOf(element)) return form ?? null;
    for (let box = parentOf(element), depth = 0; box && depth < 3; box = parentOf(box), depth++) {
      if (box.querySelector("li, tr, form, [type=search]") || box.querySelectorAll(BUTTON).length > 2) return null;
      const hasButton = [...box.querySelectorAll(BUTTON)].some(isVisible);
      if (hasButton && box.querySelector("textarea, input:not([type=checkbox], [type=radio])")) return box;
    }
    return null;
  });

  /** @param {Element} element */
  function kindOf(element) {
    if (element.matches("select")) return "select";
    if (element.matches("input[type=checkbox], input[type=radio]")) return "toggle";
    if (element.matches(`${FIELD}, ${EDITABLE}`)) return "field";
    return element.matches("a[href]:not([href='#'], [href=''], [href^='javascript:'], [role=tab])") ? "link" : "button";
  }

  /** @param {Element} element */
  function isControl(element) {
    if (element.matches(CONTROL)) return true;
    const parent = parentOf(element);
    if (!parent || styleOf(element).cursor !== "pointer" || styleOf(parent).cursor === "pointer") return false;
    return !element.closest(CONTROL) && !element.closest("label")?.control;
  }

  /**
   * What a user clicks to work the control. Styles often hide a checkbox and draw its label instead.
   * @param {Element} element
   */
  function handleOf(element) {
    const box = element.getBoundingClientRect();
    if (kindOf(element) !== "toggle" || (box.width > 1 && !["hidden", "covered"].includes(stateOf(element)))) return element;
    return [.../** @type {HTMLInputElement} */ (element).labels ?? []].find(isVisible) ?? element;
  }

  const SWITCHES = ["aria-pressed", "aria-checked"];
  const targeted = targets.map((locator) => engine.locate(locator));

  /** @param {Element} element */
  function describe(element) {
    const input = /** @type {HTMLInputElement} */ (element);
    const attribute = (/** @type {string} */ name) => element.getAttribute(name) ?? "";
    const handle = handleOf(element);
    const [kind, form, item, state] = [kindOf(element), formOf(element), itemOf(element), stateOf(handle)];
    const validates = form instanceof HTMLFormElement && !form.noValidate && !input.formNoValidate;
    const formAttribute = (/** @type {string} */ name) => attribute(`form${name}`) || (form?.getAttribute(name) ?? "");
    const href = kind === "link" ? local(attribute("href")) : null;
    const action = form && local(formAttribute("action"));
    const named = tidy(engine.name(element)) || tidy(kind === "link" || kind === "button" ? element.textContent : "");
    const options = element instanceof HTMLSelectElement ? [...element.options] : [];
    const offered = options.filter((option) => option.value && !option.disabled).slice(0, 40);
    return {
      kind, state, href, validates,
      name: (named || attribute("aria-label") || attribute("placeholder")).slice(0, 120),
      css: cssOf(handle),
      slot: slotOf(element),
      item: item && titleOf(item),
      id: idOf(element),
      class: attribute("class"),
      switches: Object.fromEntries(SWITCHES.filter(attribute).map((name) => [name, attribute(name)])),
      leaves: kind === "link" ? href === null || element.hasAttribute("download") : Boolean(form) && action === null,
      written_href: kind === "link" ? attribute("href") : "",
      popup: attribute("target") === "_blank",
      in_layout: Boolean(element.closest(LAYOUT)),
      opens: element.matches("summary, [aria-expanded], [aria-haspopup], [aria-controls], [popovertarget], [role=tab]"),
      hover: state === "hidden" || item ? hoverHost(element) : null,
      form: form && cssOf(form),
      submits: kind === "button" && Boolean(form) && !element.matches("[type=reset]") && element.matches(BUTTON),
      wiring: form && kind === "button" ? [input.type, formAttribute("method"), action, validates].join(" ") : "",
      targets: targeted.flatMap((found, index) => (found.length === 1 && found[0] === element ? [index] : [])),
      field: {
        key: attribute("name"),
        type: element.localName === "input" ? input.type : element.localName,
        hint: `${attribute("autocomplete")} ${attribute("inputmode")}`,
        placeholder: attribute("placeholder"),
        required: element.matches("[required], [aria-required=true]"),
        pattern: attribute("pattern"),
        min: attribute("min"),
        max: attribute("max"),
        min_length: input.minLength > 0 ? input.minLength : null,
        max_length: input.maxLength > 0 ? input.maxLength : null,
        options: offered.map((option) => tidy(option.label)),
        option_values: offered.map((option) => option.value),
      },
      value: kind === "toggle" ? String(input.checked)
        : kind === "select" ? tidy(options.find((option) => option.selected)?.label)
        : kind === "field" && input.type !== "password" ? String(input.value ?? element.textContent).slice(0, 300) : "",
    };
  }

  /** Visible text, with the inline runs of one block joined. */
  function readBlocks() {
    /** @type {(element: Element) => Element} */
    const blockOf = cached((element) => {
      const parent = parentOf(element);
      const inline = ["inline", "contents"].includes(styleOf(element).display) && !element.matches(OWN_TEXT);
      return inline && parent ? blockOf(parent) : element;
    });
    /** @type {{ block: Element, text: string }[]} */
    const runs = [];
    for (const node of texts) {
      const parent = parentOf(node);
      if (!parent || (node.data.trim() && !isVisible(parent))) continue;
      const [block, last] = [blockOf(parent), runs.at(-1)];
      if (last?.block === block) last.text += node.data;
      else if (node.data.trim()) runs.push({ block, text: node.data });
    }
    return runs.slice(0, MAX_BLOCKS).map(({ block, text }) => {
      const item = itemOf(block);
      return {
        text: tidy(text).slice(0, 300),
        css: cssOf(block),
        slot: slotOf(block),
        item: item && { title: titleOf(item), css: cssOf(item), list: slotOf(item) },
        heading: Boolean(block.closest("h1, h2, h3, [role=heading]")),
        live: Boolean(block.closest(LIVE)),
        in_layout: Boolean(block.closest(LAYOUT)),
        control: Boolean(block.closest(`${CONTROL}, label`)),
      };
    });
  }

  /** @param {Element} element */
  const isBlank = (element) => element.children.length === 0 && !element.textContent?.trim() && !element.matches("i, br");

  /** The attributes that have changed since the last look at this document. */
  function readFlips() {
    const memory = /** @type {{ proofloopLooks?: WeakMap<Element, (string | null)[]> }} */ (globalThis);
    const seen = (memory.proofloopLooks ??= new WeakMap());
    return elements.flatMap((element) => {
      const others = element.getAttributeNames().map((name) => `${name}=${element.getAttribute(name)}`).join();
      const [before, now] = [seen.get(element), [...STATE_ATTRIBUTES.map((name) => element.getAttribute(name)), others]];
      seen.set(element, now);
      const index = before ? now.findIndex((value, at) => value !== before[at]) : -1;
      const attribute = STATE_ATTRIBUTES[index] ?? "";
      return index < 0 ? [] : [{ css: cssOf(element), attribute, value: attribute ? now[index] : null }];
    }).slice(0, 8);
  }

  /** What the assertions read, from their elements and from the likes of those in a list's other items. */
  function readWatched() {
    return watched.flatMap(({ locator, attributes, styles }) => {
      const slots = new Set(engine.locate(locator).map(slotOf));
      return elements.filter((element) => slots.size > 0 && slots.has(slotOf(element))).flatMap((element) => [
        ...attributes.map((name) => ({ name, value: element.getAttribute(name) ?? "", is_style: false })),
        ...styles.map((name) => ({ name, value: styleOf(element).getPropertyValue(name), is_style: true })),
      ].map((reading) => ({ ...reading, css: cssOf(element) })));
    });
  }

  /** A hash of the page's storage and cookies, without their timestamps. */
  function readStorage() {
    try {
      const kept = JSON.stringify([{ ...localStorage }, { ...sessionStorage }, document.cookie]).replace(/\d{9,}/g, "");
      return [...kept.slice(0, 100_000)].reduce((hash, letter) => (hash * 31 + letter.charCodeAt(0)) | 0, 0);
    } catch {
      return 0; // An error page has no storage.
    }
  }

  return JSON.stringify({
    origin: location.origin,
    url: local(location.href) ?? "",
    title: tidy(document.title),
    controls: elements.filter(isControl).slice(0, MAX_CONTROLS).map(describe),
    blocks: readBlocks(),
    all_text: tidy(texts.map((node) => node.data).join("")).slice(0, 50_000),
    blanks: elements.filter(isBlank).slice(0, MAX_CONTROLS).map(cssOf),
    flips: readFlips(),
    storage: readStorage(),
    readings: readWatched(),
    invalid_focus: Boolean(document.activeElement?.matches(":is(input, select, textarea):invalid")),
  });
}
