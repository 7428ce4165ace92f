import { afterDays } from './dates.js';
import { seed } from './seed.js';

const KEY = 'naengjanggo';
const DEFAULT_DAYS = 7;

export const state = JSON.parse(localStorage.getItem(KEY)) ?? structuredClone(seed);

function save() {
  localStorage.setItem(KEY, JSON.stringify(state));
}

export function addFood(food) {
  state.foods.push({ id: state.nextId++, ...food });
  save();
}

export function discard(food) {
  state.foods = state.foods.filter((other) => other.id !== food.id);
  save();
}

export function restore(food) {
  state.foods.push(food);
  save();
}

// 다 쓴 재료는 장보기 목록으로 넘어간다.
export function useOne(food) {
  food.count -= 1;
  if (food.count === 0) {
    discard(food);
    addWish(food.name);
  }
  save();
}

export function addWish(name) {
  if (!name || state.wishes.some((wish) => wish.name === name)) return;
  state.wishes.push({ id: state.nextId++, name, bought: false });
  save();
}

export function markBought(wish, bought) {
  wish.bought = bought;
  save();
}

export function stockBought() {
  const bought = state.wishes.filter((wish) => wish.bought);
  for (const { name } of bought) {
    addFood({ name, count: 1, place: '냉장', until: afterDays(DEFAULT_DAYS) });
  }
  state.wishes = state.wishes.filter((wish) => !wish.bought);
  save();
  return bought.length;
}
