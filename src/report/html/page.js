// What needs a script on the review page: shared pictures, the zoom, the comparison and the theme switch.
"use strict";

/** A pixel counts as changed when its channels differ by more than this in sum. */
const NOISE = 24;
const CHANGED = [226, 24, 128];
/** The least of a picture's width that a thumbnail shows. */
const CLOSEST = 0.45;

/**
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} type
 * @returns {T}
 */
function demand(selector, type) {
  const found = document.querySelector(selector);
  if (found instanceof type) return found;
  throw new Error(`the page lacks ${selector}`);
}

/** Each picture is embedded at its first use only. */
function sharePictures() {
  /** @type {Map<string | undefined, string>} */
  const sources = new Map();
  const images = [...document.images];
  for (const image of images) if (image.src) sources.set(image.dataset.picture, image.src);
  for (const image of images) if (!image.src) image.src = sources.get(image.dataset.picture) ?? "";
}

/** @param {HTMLImageElement} image */
function copyOf(image) {
  return Object.assign(new Image(), { src: image.src, alt: image.alt });
}

function offerZoom() {
  const dialog = demand(".zoom", HTMLDialogElement);
  dialog.addEventListener("click", () => dialog.close());
  for (const button of document.querySelectorAll(".enlarge")) {
    button.addEventListener("click", () => {
      const image = button.querySelector("img");
      if (!image) return;
      dialog.querySelector("img")?.remove();
      dialog.append(copyOf(image));
      dialog.showModal();
    });
  }
}

function offerThemes() {
  const button = demand(".theme", HTMLButtonElement);
  const style = document.documentElement.style;
  button.hidden = false;
  button.addEventListener("click", () => {
    const dark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    style.colorScheme = dark ? "light" : "dark";
  });
}

/** Not every browser unfolds a list to show the record that a link leads to. */
function revealTarget() {
  const target = document.getElementById(location.hash.slice(1));
  const list = target?.closest("details");
  if (!target || !list || list.open) return;
  list.open = true;
  target.scrollIntoView();
  target.focus();
}

/** A link to a record tells what the record says, without the jump. */
function captionCitations() {
  for (const link of document.querySelectorAll("a.cite")) {
    const cells = document.getElementById(link.textContent ?? "")?.querySelectorAll("td") ?? [];
    link.setAttribute("title", [...cells].map((cell) => cell.textContent).join("\n"));
  }
}

/** Only a page that is opened from the disk knows where its run now lies. */
function completeCommands() {
  if (location.protocol !== "file:") return;
  const folder = decodeURIComponent(location.pathname).replace(/\/[^/]*$/, "");
  const word = /^[\w/.-]+$/.test(folder) ? folder : `'${folder.replaceAll("'", "'\\''")}'`;
  for (const command of document.querySelectorAll(".next code")) {
    command.textContent = (command.textContent ?? "").replace(/RUN$/, () => word);
  }
}

/** @typedef {{ share: number, left: number, top: number, right: number, bottom: number }} Changes */

/**
 * Paints the second picture faded, with the pixels that differ from the first in pink.
 * @param {HTMLCanvasElement} canvas
 * @param {HTMLImageElement[]} images
 * @returns {Changes} how many pixels differ and the box around them, as shares of the picture
 */
function paintChanges(canvas, images) {
  const width = (canvas.width = Math.max(...images.map((image) => image.naturalWidth)));
  const height = (canvas.height = Math.max(...images.map((image) => image.naturalHeight)));
  const context = canvas.getContext("2d", { willReadFrequently: true });
  if (!context) throw new Error("the browser gave no canvas");
  const [before, after] = images.map((image) => {
    context.clearRect(0, 0, width, height);
    context.drawImage(image, 0, 0);
    return context.getImageData(0, 0, width, height);
  });
  const [old, pixels] = [before.data, after.data];
  let [changed, left, top, right, bottom] = [0, width, height, 0, 0];
  for (let at = 0; at < pixels.length; at += 4) {
    let distance = 0;
    for (let channel = at; channel < at + 4; channel++) distance += Math.abs(pixels[channel] - old[channel]);
    if (distance > NOISE) {
      const [x, y] = [(at / 4) % width, Math.floor(at / 4 / width)];
      [left, top, right, bottom] = [Math.min(left, x), Math.min(top, y), Math.max(right, x + 1), y + 1];
      pixels.set(CHANGED, at);
      changed++;
    } else {
      pixels[at] = pixels[at + 1] = pixels[at + 2] = 191 + (pixels[at] + pixels[at + 1] + pixels[at + 2]) / 12;
    }
    pixels[at + 3] = 255;
  }
  context.putImageData(after, 0, 0);
  const share = changed / (width * height);
  return { share, left: left / width, top: top / height, right: right / width, bottom: bottom / height };
}

/**
 * A small difference is lost in a thumbnail, so both pictures of a pair move in on it.
 * @param {Element} pair
 */
async function moveCloser(pair) {
  const images = [...pair.querySelectorAll("img")];
  await Promise.all(images.map((image) => image.decode()));
  const [first, second] = images.map((image) => `${image.naturalWidth}x${image.naturalHeight}`);
  if (!second || first !== second || images[0].naturalHeight > images[0].naturalWidth) return;
  const { share, left, top, right, bottom } = paintChanges(document.createElement("canvas"), images);
  const extent = Math.max(right - left, bottom - top);
  const shown = Math.max(extent + 0.04, CLOSEST);
  if (share === 0 || shown > 0.85) return;
  const [x, y] = [left + right, top + bottom].map((sum) => Math.min(Math.max((sum - shown) / 2, 0), 1 - shown));
  const edges = [top - y, x + shown - right, y + shown - bottom, left - x];
  for (const image of images) {
    image.style.transform = `scale(${1 / shown}) translate(${-100 * x}%, ${-100 * y}%)`;
    image.parentElement?.classList.add("closer");
    image.closest("figure")?.querySelector("figcaption > span:last-child")?.append(" · detail");
    if (extent > CLOSEST / 2) continue;
    const highlight = document.createElement("i");
    const inset = edges.map((edge, side) => `calc(${(100 * edge) / shown}% - ${side % 2 ? 22 : 5}px)`);
    highlight.style.inset = inset.join(" ");
    image.after(highlight);
  }
}

/** @param {number} share */
function describeChanges(share) {
  if (share === 0) return "No pixel differs: the repair is in what the page does, not in how it looks.";
  return `${share < 0.001 ? "Under 0.1" : (100 * share).toFixed(1)}% of the pixels differ, shown in pink.`;
}

function offerComparison() {
  const images = [...document.images].filter((image) => image.id === "before" || image.id === "after");
  if (images.length < 2) return;
  const slider = demand(".slider", HTMLElement);
  const range = demand(".slider input", HTMLInputElement);
  const canvas = demand(".stage canvas", HTMLCanvasElement);
  const note = demand("#compare-note", HTMLElement);
  const instructions = note.textContent;
  slider.prepend(...images.map(copyOf));
  range.addEventListener("input", () => slider.style.setProperty("--at", `${range.value}%`));
  demand(".switch", HTMLElement).addEventListener("change", () => {
    slider.hidden = demand(".switch :checked", HTMLInputElement).value !== "slider";
    canvas.hidden = !slider.hidden;
    note.textContent = slider.hidden ? describeChanges(paintChanges(canvas, images).share) : instructions;
  });
  demand("#compare", HTMLElement).hidden = false;
}

sharePictures();
offerZoom();
offerThemes();
offerComparison();
captionCitations();
completeCommands();
document.querySelectorAll(".versus").forEach(moveCloser);
revealTarget();
addEventListener("hashchange", revealTarget);
