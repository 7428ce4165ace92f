const KEY = "warikan";
const SAMPLE = {
  members: ["あおい", "はると", "みお", "れん"],
  expenses: [
    { id: 1, what: "宿代", amount: 24000, payer: "あおい", sharers: ["あおい", "はると", "みお"] },
    { id: 2, what: "ガソリン", amount: 4500, payer: "はると", sharers: ["あおい", "はると", "みお"] },
    { id: 3, what: "温泉", amount: 1600, payer: "あおい", sharers: ["あおい", "みお"] },
  ],
};

export const state = JSON.parse(localStorage.getItem(KEY)) ?? SAMPLE;
const persist = () => localStorage.setItem(KEY, JSON.stringify(state));

export function saveExpense(id, fields) {
  const known = state.expenses.find((e) => e.id === id);
  if (known) Object.assign(known, fields);
  else state.expenses.push({ id: Math.max(0, ...state.expenses.map((e) => e.id)) + 1, ...fields });
  persist();
}

export function removeExpense(id) {
  state.expenses = state.expenses.filter((e) => e.id !== id);
  persist();
}

export function addMember(name) {
  if (!name) return "名前を入力してください。";
  if (state.members.includes(name)) return "同じ名前のメンバーがいます。";
  state.members.push(name);
  persist();
}

export function removeMember(name) {
  if (state.expenses.some((e) => e.payer === name || e.sharers.includes(name))) return "支払いに関係するメンバーは外せません。";
  state.members = state.members.filter((member) => member !== name);
  persist();
}
