export const seed = {
  nextId: 20,
  foods: [
    { id: 1, name: '우유', count: 2, place: '냉장', until: '2026-04-12' },
    { id: 2, name: '두부', count: 1, place: '냉장', until: '2026-04-10' },
    { id: 3, name: '깻잎', count: 3, place: '냉장', until: '2026-04-08' },
    { id: 4, name: '김치', count: 1, place: '냉장', until: '2026-06-30' },
    { id: 5, name: '떡국떡', count: 2, place: '냉동', until: '2026-09-01' },
    { id: 6, name: '만두', count: 4, place: '냉동', until: '2026-08-15' },
    { id: 7, name: '쌀', count: 1, place: '실온', until: '2026-12-01' },
    { id: 8, name: '호박', count: 2, place: '실온', until: '2026-04-14' },
  ],
  wishes: [
    { id: 11, name: '달걀', bought: false },
    { id: 12, name: '대파', bought: false },
    { id: 13, name: '우유', bought: false },
    { id: 14, name: '버터', bought: false },
  ],
};
