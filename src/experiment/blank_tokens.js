/* exported blankTokens */
/** Takes the hidden fields with a long value out of their forms, as a request forged on another site would lack them. */
function blankTokens() {
  for (const field of document.querySelectorAll("input")) {
    if (field.type === "hidden" && field.value.length >= 16) field.remove();
  }
}
