import { balances } from "./split.js";
import { addMember, removeExpense, removeMember, saveExpense, state } from "./store.js";

const $ = (id) => document.getElementById(id);
const yen = (amount) => `${amount.toLocaleString("ja-JP")}円`;
const complain = (message = "") => ($("error").textContent = message);
const form = $("expense");
let editing = null;

function el(tag, props, ...children) {
  const node = Object.assign(document.createElement(tag), props);
  node.append(...children);
  return node;
}
const button = (label, onclick) => el("button", { type: "button", onclick }, label);

function fillForm({ what = "", amount = "", payer = state.members[0], sharers = state.members } = {}) {
  $("what").value = what;
  $("amount").value = amount;
  $("payer").replaceChildren(...state.members.map((name) => new Option(name, name, false, name === payer)));
  $("sharers").replaceChildren(...state.members.map((name) =>
    el("label", {}, el("input", { type: "checkbox", name: "sharers", value: name, checked: sharers.includes(name) }), name)));
}

function edit(expense) {
  editing = expense?.id ?? null;
  $("cancel").hidden = !expense;
  fillForm(expense);
}

function drawExpenses() {
  const payer = $("filter").value;
  const shown = state.expenses.filter((e) => !payer || e.payer === payer);
  $("expenses").replaceChildren(...shown.map((expense) =>
    el("li", {}, el("span", {}, `${expense.what} ${yen(expense.amount)}（${expense.payer}）`), " ",
      button("編集", () => edit(expense)), " ",
      button("削除", () => { removeExpense(expense.id); drawExpenses(); }))));
  $("total").textContent = yen(shown.reduce((sum, e) => sum + e.amount, 0));
}

function drawMembers() {
  $("members").replaceChildren(...state.members.map((name) =>
    el("li", {}, name, " ", button("外す", () => { complain(removeMember(name)); drawMembers(); }))));
}

function drawBalance() {
  $("balance").replaceChildren(...balances(state).map(({ name, paid, owed }) =>
    el("tr", {}, el("th", { scope: "row" }, name), ...[paid, owed, paid - owed].map((amount) => el("td", {}, yen(amount))))));
}

function route() {
  const hash = ["#/members", "#/balance"].includes(location.hash) ? location.hash : "#/";
  for (const section of document.querySelectorAll("[data-route]")) section.hidden = section.dataset.route !== hash;
  complain();
  if (hash === "#/members") return drawMembers();
  if (hash === "#/balance") return drawBalance();
  $("filter").replaceChildren(new Option("全員", ""), ...state.members.map((name) => new Option(name)));
  edit();
  drawExpenses();
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  const data = new FormData(form);
  const amount = Number(data.get("amount").normalize("NFKC").replaceAll(",", ""));
  const fields = { what: data.get("what").trim(), amount, payer: data.get("payer"), sharers: data.getAll("sharers") };
  if (!fields.what) return complain("内容を入力してください。");
  if (!Number.isInteger(amount) || amount <= 0) return complain("金額は1円以上の整数で入力してください。");
  if (!fields.sharers.length) return complain("割る相手を選んでください。");
  complain();
  saveExpense(editing, fields);
  edit();
  drawExpenses();
});

$("member").addEventListener("submit", (event) => {
  event.preventDefault();
  complain(addMember(event.target.person.value.trim()));
  event.target.reset();
  drawMembers();
});

$("cancel").addEventListener("click", () => edit());
$("filter").addEventListener("change", drawExpenses);
addEventListener("hashchange", route);
route();
