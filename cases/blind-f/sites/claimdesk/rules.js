const store = require('./store');

const money = (pence) => `£${(pence / 100).toFixed(2)}`;

function canView(user, claim) {
  if (claim.userId === user.id) return true;
  return user.role === 'manager' && store.user(claim.userId).team === user.team;
}

function canDecide(user, claim) {
  return user.role === 'manager' && claim.userId !== user.id && canView(user, claim);
}

function readClaim(form) {
  const values = {
    title: (form.title || '').trim(),
    date: form.date || '',
    categoryId: Number(form.category),
    amount: Math.round(Number(form.amount) * 100),
  };
  const errors = [];
  const category = store.category(values.categoryId);
  if (!values.title) errors.push('Say what the claim is for.');
  if (!/^\d{4}-\d\d-\d\d$/.test(values.date)) errors.push('Give the date on the receipt.');
  if (!category) errors.push('Choose a category.');
  if (!(values.amount > 0)) errors.push('The amount must be more than zero.');
  if (category && values.amount > category.limit) errors.push(`${category.name} are limited to ${money(category.limit)} a claim.`);
  return { values, errors };
}

module.exports = { money, canView, canDecide, readClaim };
