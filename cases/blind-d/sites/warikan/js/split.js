// Shares are whole yen. What is left over goes to the first sharers, one yen each.
export function shares({ amount, sharers }) {
  const each = Math.floor(amount / sharers.length);
  return sharers.map((name, i) => [name, each + (i < amount % sharers.length ? 1 : 0)]);
}

export function balances({ members, expenses }) {
  const rows = new Map(members.map((name) => [name, { name, paid: 0, owed: 0 }]));
  for (const expense of expenses) {
    rows.get(expense.payer).paid += expense.amount;
    for (const [name, share] of shares(expense)) rows.get(name).owed += share;
  }
  return [...rows.values()];
}
