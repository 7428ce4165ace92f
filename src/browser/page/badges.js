// A dev server's badge is not the app's, and it animates, so it would show as a difference between two pictures.

/* exported hideDevBadges */

/** @param {boolean} isHidden */
function hideDevBadges(isHidden) {
  const inNext = document.querySelector("nextjs-portal")?.shadowRoot?.querySelectorAll("[data-nextjs-toast]") ?? [];
  const badges = [...inNext, ...document.querySelectorAll("astro-dev-toolbar, #nuxt-devtools-container")];
  for (const badge of badges) if (badge instanceof HTMLElement) badge.style.opacity = isHidden ? "0" : "";
  return badges.length > 0;
}
