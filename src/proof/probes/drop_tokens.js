/** Takes the hidden fields that could be tokens out of the page's forms, and says how many there were. */
// eslint-disable-next-line no-unused-vars
function dropTokens() {
  const hidden = /** @type {NodeListOf<HTMLInputElement>} */ (document.querySelectorAll("input[type=hidden]"));
  const tokens = [...hidden].filter((field) => /^[\w.:=+/-]{16,}$/.test(field.value));
  for (const token of tokens) token.remove();
  return tokens.length;
}
