import { formView } from "./form.js";
import { shoppingView } from "./shopping.js";
import { stockView } from "./stock.js";
import { findItem } from "./store.js";

function currentView() {
  const [, page, id] = location.hash.split("/");
  if (page === "add") return formView();
  if (page === "shopping") return shoppingView();
  if (page === "edit") {
    const item = findItem(Number(id));
    if (item) return formView(item);
  }
  return stockView();
}

function show() {
  document.querySelector("#view").replaceChildren(currentView());
}

addEventListener("hashchange", show);
show();
