export default async function () {
  const rates = await fetch("http://127.0.0.1:3001");
  if ((await rates.text()) !== "rates") throw new Error("no rates");
}
