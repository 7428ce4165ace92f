/* exported nameElements */
/**
 * Gives each element the locators that find it and nothing else, the most readable first.
 * @param {Engine} engine
 * @param {{ css: string, item: string | null, known: object[] }[]} wanted `known` are locators from another run.
 * If any of those holds here, only they are returned.
 */
function nameElements(engine, wanted) {
  /** @param {string | null | undefined} text */
  const tidy = (text) => (text ?? "").replace(/\s+/g, " ").trim();

  /**
   * What a user would call the element.
   * @param {Element} element
   * @returns {object[]}
   */
  function spoken(element) {
    const [role, name] = [engine.role(element), tidy(engine.name(element))];
    // A count in a name, as in "Inbox (3)", depends on what came before.
    const steady = name.replace(/\s*[([]\d+[)\]]$|\s+\d{1,3}$/, "");
    const names = [...new Set([steady, name])].filter((text) => text && text.length <= 80);
    const isField = element.matches("input:not([type=submit], [type=button]), select, textarea");
    const [placeholder, text] = [element.getAttribute("placeholder"), tidy(element.textContent)];
    /** @type {object[]} */
    const ways = [
      ...(isField ? names.map((label) => ({ label })) : []),
      ...(role ? names.map((name) => ({ role, name })) : []),
      ...(placeholder ? [{ placeholder }] : []),
      ...(!isField && text && text.length <= 60 ? [{ text }] : []),
    ];
    return ways.flatMap((way) => [way, { ...way, exact: true }]);
  }

  /**
   * Locators that survive a change of wording.
   * @param {Element} element
   * @returns {object[]}
   */
  function structural(element) {
    const testId = element.getAttribute("data-testid");
    const byAttribute = ["name", "href", "type"].filter((name) => element.getAttribute(name))
      .map((name) => `${element.localName}[${name}=${JSON.stringify(element.getAttribute(name))}]`);
    const byClass = [...element.classList].slice(0, 2).map((name) => `${element.localName}.${CSS.escape(name)}`);
    return [...(testId ? [{ test_id: testId }] : []), ...[...byAttribute, ...byClass].map((css) => ({ css }))];
  }

  /**
   * The parts of the page that hold the element and are easy to name.
   * @param {Element} element
   * @param {string | null} item
   */
  function scopes(element, item) {
    const found = [];
    for (let outer = element.parentElement; outer; outer = outer.parentElement) {
      const role = engine.role(outer) ?? "";
      if (item && ["row", "listitem", "article"].includes(role)) found.push({ role, has_text: item });
      else if (item && outer.classList[0]) found.push({ css: `.${CSS.escape(outer.classList[0])}`, has_text: item });
      else if (["dialog", "navigation", "main", "banner", "contentinfo", "form"].includes(role)) found.push({ role });
    }
    return found.slice(0, 3);
  }

  return JSON.stringify(wanted.map(({ css, item, known }) => {
    const [element] = engine.locate({ css });
    if (!element) return [];
    /** @param {object} locator */
    const holds = (locator) => {
      const found = engine.locate(locator);
      return found.length === 1 && found[0] === element;
    };
    const kept = known.filter(holds);
    if (kept.length > 0) return kept;
    const [words, marks, role] = [spoken(element), structural(element), engine.role(element)];
    const inner = [...words, ...(role ? [{ role }] : []), ...marks];
    const scoped = scopes(element, item).flatMap((within) => inner.map((way) => ({ ...way, within })));
    const own = item ? [{ css: element.localName, has_text: item }] : [];
    // The list may be longer next time, so an item's control is named by its item unless its own name does that.
    const bare = item && !tidy(engine.name(element)).includes(item);
    const readable = (bare ? [...scoped, ...words] : [...words, ...scoped]).find(holds);
    return [readable, ...(item ? [own.find(holds)] : marks.filter(holds)), { css }].filter(Boolean);
  }));
}
