import { describeDue, freshness } from "./dates.js";
import { fromTemplate, setText } from "./dom.js";
import { allItems, updateItem } from "./store.js";

// Food without a date keeps, so it goes last.
function byUseBy(a, b) {
  return (a.useBy || "9999").localeCompare(b.useBy || "9999");
}

function stockRow(item, redraw) {
  const row = fromTemplate("stock-row").firstElementChild;
  row.classList.add(freshness(item.useBy));
  setText(row, { ".name": item.name, ".quantity": `× ${item.quantity}`, ".place": item.place, ".due": describeDue(item.useBy) });
  row.querySelector(".name").href = `#/edit/${item.id}`;
  const use = row.querySelector(".use");
  use.disabled = item.quantity === 0;
  use.addEventListener("click", () => {
    updateItem(item.id, { quantity: item.quantity - 1 });
    redraw();
  });
  return row;
}

export function stockView() {
  const view = fromTemplate("stock-view");
  const list = view.querySelector("#stock");
  const search = view.querySelector("#search");
  const place = view.querySelector("#place-filter");
  const warning = view.querySelector("#warning");
  const noMatch = view.querySelector("#no-match");

  function matches(item) {
    const wanted = search.value.trim().toLowerCase();
    return item.name.toLowerCase().includes(wanted) && (!place.value || item.place === place.value);
  }

  function draw() {
    const items = allItems().sort(byUseBy);
    const rows = items.map((item) => Object.assign(stockRow(item, draw), { hidden: !matches(item) }));
    list.replaceChildren(...rows);
    noMatch.hidden = items.some(matches);
    const urgent = items.filter((item) => item.quantity > 0 && freshness(item.useBy) !== "fresh");
    warning.textContent = `Check first: ${urgent.map((item) => item.name).join(", ")}`;
    warning.hidden = urgent.length === 0;
  }

  search.addEventListener("input", draw);
  place.addEventListener("change", draw);
  draw();
  return view;
}
