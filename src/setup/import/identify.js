/* exported identify */
/**
 * Picks the first locator that finds the recorded element and nothing else.
 * @param {Engine} engine
 * @param {{ guesses: Locator[], css: string[] }} recorded
 */
function identify(engine, { guesses, css }) {
  /** @param {Locator} locator */
  function only(locator) {
    try {
      const found = engine.locate(locator);
      return found.length === 1 ? found[0] : undefined;
    } catch {
      return undefined;
    }
  }

  const anchor = css.map((css) => only({ css })).find(Boolean);
  for (const [index, guess] of guesses.entries()) {
    const element = only(guess);
    if (!element || (anchor && !element.contains(anchor) && !anchor.contains(element))) continue;
    const [is_select, is_password, is_toggle] = ["select", "input[type=password]", "input[type=checkbox], input[type=radio]"].map((kind) => element.matches(kind));
    return { index, is_select, is_password, is_toggle };
  }
  return null;
}
