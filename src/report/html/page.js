// What needs a script on the review page: shared pictures, the zoom, the comparison and the theme switch.
"use strict";

/** A pixel counts as changed when its channels differ by more than this in sum. */
const NOISE = 24;
const CHANGED = [226, 24, 128];

/**
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} type
 * @returns {T}
 */
function find(selector, type) {
  const element = document.querySelector(selector);
  if (element instanceof type) return element;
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
  const dialog = find(".zoom", HTMLDialogElement);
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
  const button = find(".theme", HTMLButtonElement);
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

/**
 * Paints the second picture faded, with the pixels that differ from the first in pink.
 * @param {HTMLCanvasElement} canvas
 * @param {HTMLImageElement[]} images
 * @returns {number} the share of the pixels that differ
 */
function paintChanges(canvas, images) {
  canvas.width = Math.max(...images.map((image) => image.naturalWidth));
  canvas.height = Math.max(...images.map((image) => image.naturalHeight));
  const context = canvas.getContext("2d", { willReadFrequently: true });
  if (!context) throw new Error("the browser gave no canvas");
  const [before, after] = images.map((image) => {
    context.clearRect(0, 0, canvas.width, canvas.height);
    context.drawImage(image, 0, 0);
    return context.getImageData(0, 0, canvas.width, canvas.height);
  });
  const [old, pixels] = [before.data, after.data];
  let changed = 0;
  for (let at = 0; at < pixels.length; at += 4) {
    let distance = 0;
    for (let channel = at; channel < at + 4; channel++) distance += Math.abs(pixels[channel] - old[channel]);
    if (distance > NOISE) {
      pixels.set(CHANGED, at);
      changed++;
    } else {
      pixels.fill(191 + (pixels[at] + pixels[at + 1] + pixels[at + 2]) / 12, at, at + 3);
    }
    pixels[at + 3] = 255;
  }
  context.putImageData(after, 0, 0);
  return changed / (canvas.width * canvas.height);
}

/** @param {number} share */
function describeChanges(share) {
  if (share === 0) return "No pixel differs: the repair is in what the page does, not in how it looks.";
  return `${share < 0.001 ? "Under 0.1" : (100 * share).toFixed(1)}% of the pixels differ, shown in pink.`;
}

function offerComparison() {
  const images = [...document.images].filter((image) => image.id === "before" || image.id === "after");
  if (images.length < 2) return;
  const slider = find(".slider", HTMLElement);
  const range = find(".slider input", HTMLInputElement);
  const canvas = find(".stage canvas", HTMLCanvasElement);
  const note = find("#compare-note", HTMLElement);
  const instructions = note.textContent;
  slider.prepend(...images.map(copyOf));
  range.addEventListener("input", () => slider.style.setProperty("--at", `${range.value}%`));
  find(".switch", HTMLElement).addEventListener("change", () => {
    slider.hidden = find(".switch :checked", HTMLInputElement).value !== "slider";
    canvas.hidden = !slider.hidden;
    note.textContent = slider.hidden ? describeChanges(paintChanges(canvas, images)) : instructions;
  });
  find("#compare", HTMLElement).hidden = false;
}

sharePictures();
offerZoom();
offerThemes();
offerComparison();
revealTarget();
addEventListener("hashchange", revealTarget);
