import { daysLeft, ddayLabel, freshness } from './dates.js';
import { matches, withObjectParticle } from './hangul.js';
import * as store from './store.js';
import { toast } from './toast.js';

const $ = (selector) => document.querySelector(selector);

function el(tag, props, ...children) {
  const node = Object.assign(document.createElement(tag), props);
  node.append(...children);
  return node;
}

function throwAway(food) {
  store.discard(food);
  toast(`${withObjectParticle(food.name)} 버렸어요.`, () => {
    store.restore(food);
    render();
  });
  render();
}

function foodRow(food) {
  const days = daysLeft(food.until);
  const use = () => {
    store.useOne(food);
    render();
  };
  return el('li', {},
    el('span', { className: 'name' }, food.name),
    el('span', { className: 'amount' }, `${food.place} · ${food.count}개`),
    el('span', { className: `dday ${freshness(days)}` }, ddayLabel(days)),
    el('button', { onclick: use }, '하나 쓰기'),
    el('button', { onclick: () => throwAway(food) }, '버리기'),
  );
}

function wishRow(wish) {
  const box = el('input', { type: 'checkbox', checked: wish.bought });
  box.addEventListener('change', () => store.markBought(wish, box.checked));
  return el('li', {}, el('label', {}, box, ` ${wish.name}`));
}

function render() {
  const { foods, wishes } = store.state;
  const shopping = location.hash === '#/shopping';
  $('#pantry').hidden = shopping;
  $('#shopping').hidden = !shopping;

  const place = $('#place').value;
  const shown = foods
    .filter((food) => (!place || food.place === place) && matches(food.name, $('#search').value))
    .sort((a, b) => a.until.localeCompare(b.until));
  $('#foods').replaceChildren(...shown.map(foodRow));
  $('#empty').hidden = shown.length > 0;

  const tally = (kind) => foods.filter((food) => freshness(daysLeft(food.until)) === kind).length;
  $('#summary').textContent = `임박 ${tally('soon')}개 · 기한 지남 ${tally('expired')}개`;
  $('#wishes').replaceChildren(...wishes.map(wishRow));
}

function problemWith(food) {
  if (!food.name) return '이름을 적어 주세요.';
  if (!Number.isInteger(food.count) || food.count < 1) return '수량은 1개 이상이어야 해요.';
  if (!food.until) return '소비기한을 골라 주세요.';
  return daysLeft(food.until) < 0 ? '소비기한이 이미 지났어요.' : '';
}

$('#add').addEventListener('submit', (event) => {
  event.preventDefault();
  const data = new FormData(event.target);
  const food = { name: data.get('title').trim(), count: Number(data.get('count')), place: data.get('place'), until: data.get('until') };
  const problem = problemWith(food);
  $('#error').textContent = problem;
  if (problem) return;
  store.addFood(food);
  event.target.reset();
  render();
});

$('#wish').addEventListener('submit', (event) => {
  event.preventDefault();
  store.addWish(new FormData(event.target).get('title').trim());
  event.target.reset();
  render();
});

$('#stock').addEventListener('click', () => {
  const moved = store.stockBought();
  toast(moved ? `${moved}가지를 냉장고에 넣었어요.` : '산 것을 먼저 체크해 주세요.');
  render();
});

$('#search').addEventListener('input', render);
$('#place').addEventListener('change', render);
window.addEventListener('hashchange', render);
render();
