/* exported landmarks */
/**
 * What a person would know the page by. Each is the first of its kind that is shown and has a short name of its own.
 * @param {Engine} engine
 */
function landmarks(engine) {
  const isShort = (/** @type {string} */ words) => words.length > 0 && words.length <= 80;

  /** @param {string} role */
  function first(role) {
    const names = engine.locate({ role }).filter(engine.isVisible).map(engine.name).filter(isShort);
    const unique = names.slice(0, 50).filter((name) => engine.locate({ role, name, exact: true }).length === 1);
    // Words with a number in them tend to change.
    return unique.find((name) => !/\d/.test(name)) ?? unique[0];
  }

  const lines = (document.body?.innerText ?? "").split("\n").map((line) => line.trim());
  return {
    title: document.title.trim(),
    heading: first("heading"),
    button: first("button"),
    link: first("link"),
    text: lines.find(isShort),
  };
}
