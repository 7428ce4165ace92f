const KEY = "larder.items";

const STARTER = [
  { id: 1, name: "Milk", quantity: 2, minimum: 2, place: "Fridge", useBy: "2031-05-12" },
  { id: 2, name: "Eggs", quantity: 6, minimum: 4, place: "Fridge", useBy: "2031-05-24" },
  { id: 3, name: "Peas", quantity: 1, minimum: 3, place: "Freezer", useBy: "2031-11-02" },
  { id: 4, name: "Rice", quantity: 1, minimum: 0, place: "Cupboard", useBy: "" },
  { id: 5, name: "Chickpeas", quantity: 2, minimum: 6, place: "Cupboard", useBy: "2032-01-15" },
];

let items = JSON.parse(localStorage.getItem(KEY)) ?? STARTER;

function save() {
  localStorage.setItem(KEY, JSON.stringify(items));
}

export function allItems() {
  return [...items];
}

export function findItem(id) {
  return items.find((item) => item.id === id);
}

export function addItem(fields) {
  const id = Math.max(0, ...items.map((item) => item.id)) + 1;
  items.push({ ...fields, id });
  save();
}

export function updateItem(id, fields) {
  Object.assign(findItem(id), fields);
  save();
}

export function removeItem(id) {
  items = items.filter((item) => item.id !== id);
  save();
}
