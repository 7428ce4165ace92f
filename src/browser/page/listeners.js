// Runs in the page's own world, where listeners and the properties that frameworks put on elements can be seen.

/* exported eventPath */

/**
 * Everything that an event on `element` passes, keyed by its distance. React and Vue keep their handlers apart from
 * the DOM's listeners, so those are given too, keyed by distance and event.
 * @param {any} element
 */
function eventPath(element) {
  const path = [];
  for (let node = element; node && path.length < 60; node = node.parentElement ?? node.parentNode?.host) path.push(node);
  /** @type {Record<string, unknown>} */
  const stops = Object.fromEntries([...path, document, window].entries());
  path.forEach((node, distance) => {
    const isStore = (/** @type {string | symbol} */ key) => /^__reactProps\$|^(Symbol\()?_vei/.test(String(key));
    for (const key of Reflect.ownKeys(node).filter(isStore)) {
      for (const [name, stored] of Object.entries(node[key] ?? {})) {
        const handler = stored?.value ?? stored;
        if (/^on[A-Z]/.test(name) && typeof handler === "function") stops[`${distance} ${name.slice(2).toLowerCase()}`] = handler;
      }
    }
  });
  return stops;
}
