import { fromTemplate, setText } from "./dom.js";
import { allItems, updateItem } from "./store.js";

function shortfall(item) {
  return item.minimum - item.quantity;
}

export function shoppingView() {
  const view = fromTemplate("shopping-view");
  const list = view.querySelector("#shopping");
  const stocked = view.querySelector("#stocked");

  function shoppingRow(item) {
    const row = fromTemplate("shopping-row").firstElementChild;
    setText(row, { ".name": item.name, ".needed": `buy ${shortfall(item)}` });
    row.querySelector("button").addEventListener("click", () => {
      updateItem(item.id, { quantity: item.minimum });
      draw();
    });
    return row;
  }

  function draw() {
    const wanted = allItems().filter((item) => shortfall(item) > 0);
    list.replaceChildren(...wanted.map(shoppingRow));
    stocked.hidden = wanted.length > 0;
  }

  draw();
  return view;
}
