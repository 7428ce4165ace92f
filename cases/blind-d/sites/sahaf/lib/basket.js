const count = (lines) => lines.reduce((sum, line) => sum + line.quantity, 0);
const total = (lines) => lines.reduce((sum, line) => sum + line.quantity * line.book.price, 0);

function add(lines, book) {
  const line = lines.find((line) => line.book.id === book.id);
  if ((line?.quantity ?? 0) >= book.stock) return false;
  if (line) line.quantity += 1;
  else lines.push({ book, quantity: 1 });
  return true;
}

function remove(lines, book) {
  const index = lines.findIndex((line) => line.book.id === book.id);
  if (index >= 0) lines.splice(index, 1);
}

module.exports = { add, remove, count, total };
