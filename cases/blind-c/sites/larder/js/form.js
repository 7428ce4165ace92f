import { fromTemplate, setText } from "./dom.js";
import { addItem, allItems, removeItem, updateItem } from "./store.js";

const MOST = 99;

function read(form) {
  const data = new FormData(form);
  return {
    name: data.get("food").trim(),
    quantity: Number(data.get("quantity")),
    minimum: Number(data.get("minimum")),
    place: data.get("place"),
    useBy: data.get("useBy"),
  };
}

function problemWith(fields, id) {
  if (!fields.name) return "Give the food a name.";
  const isCount = (n) => Number.isInteger(n) && n >= 0 && n <= MOST;
  if (!isCount(fields.quantity) || !isCount(fields.minimum)) return `Use whole numbers from 0 to ${MOST}.`;
  const twin = allItems().find((other) => other.id !== id && other.name.toLowerCase() === fields.name.toLowerCase());
  return twin ? `${twin.name} is already in the larder.` : "";
}

export function formView(item) {
  const view = fromTemplate("form-view");
  const form = view.querySelector("form");
  const message = view.querySelector("[role=alert]");
  setText(view, { h1: item ? `Edit ${item.name}` : "New food" });

  if (item) {
    form.elements.food.value = item.name;
    for (const key of ["quantity", "minimum", "place", "useBy"]) form.elements[key].value = item[key];
    const remove = view.querySelector("#remove");
    remove.hidden = false;
    remove.addEventListener("click", () => {
      removeItem(item.id);
      location.hash = "#/";
    });
  }

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const fields = read(form);
    const problem = problemWith(fields, item?.id);
    message.textContent = problem;
    message.hidden = !problem;
    if (problem) return;
    if (item) updateItem(item.id, fields);
    else addItem(fields);
    location.hash = "#/";
  });
  return view;
}
