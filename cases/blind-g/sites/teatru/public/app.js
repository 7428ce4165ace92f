const ticketForm = document.querySelector('form[data-price]');

function showPrice() {
  const { tariff, count } = ticketForm.elements;
  const amount = ticketForm.dataset.price * (tariff.value === 'redus' ? 0.5 : 1) * count.value;
  ticketForm.querySelector('output').textContent = `${amount.toFixed(2).replace('.', ',')} lei`;
}

if (ticketForm) {
  ticketForm.addEventListener('input', showPrice);
  showPrice();
}
