document.querySelector(".shelf")?.addEventListener("click", async ({ target }) => {
  if (!target.dataset.book) return;
  const response = await fetch(`/sepet/ekle/${target.dataset.book}`, { method: "POST" });
  const { message, count } = await response.json();
  document.querySelector("#adet").textContent = count;
  document.querySelector("[role=status]").textContent = message;
});
