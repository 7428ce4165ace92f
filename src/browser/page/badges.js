// A dev server's badge is not the app's, and it animates, so it would show as a difference between two pictures.

/* exported hideDevBadges */

/** @param {boolean} isHidden */
function hideDevBadges(isHidden) {
  // A selector that finds nothing would be reported as one of the app's, so these do without.
  const [next] = document.getElementsByTagName("nextjs-portal");
  const inNext = next?.shadowRoot?.querySelectorAll("[data-nextjs-toast]") ?? [];
  const inNuxt = document.body?.children.namedItem("nuxt-devtools-container");
  const badges = [...inNext, ...document.getElementsByTagName("astro-dev-toolbar"), ...(inNuxt ? [inNuxt] : [])];
  for (const badge of badges) if (badge instanceof HTMLElement) badge.style.opacity = isHidden ? "0" : "";
  return badges.length > 0;
}
