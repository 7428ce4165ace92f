export function fromTemplate(id) {
  return document.getElementById(id).content.cloneNode(true);
}

export function setText(root, texts) {
  for (const [selector, text] of Object.entries(texts)) root.querySelector(selector).textContent = text;
}
