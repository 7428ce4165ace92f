const FIRST = 0xac00;
const LAST = 0xd7a3;
const INITIALS = 'ㄱㄲㄴㄷㄸㄹㅁㅂㅃㅅㅆㅇㅈㅉㅊㅋㅌㅍㅎ';

function initialOf(letter) {
  const code = letter.charCodeAt(0);
  if (code < FIRST || code > LAST) return letter;
  return INITIALS[Math.floor((code - FIRST) / 588)];
}

// 글자와 초성을 섞어 써도 찾는다.
export function matches(name, query) {
  const wanted = [...query.trim()];
  const letters = [...name];
  return letters.some((_, start) =>
    wanted.every((letter, i) => {
      const found = letters[start + i];
      return found !== undefined && (found === letter || initialOf(found) === letter);
    }),
  );
}

export function withObjectParticle(word) {
  const code = word.charCodeAt(word.length - 1);
  const closed = code >= FIRST && code <= LAST && (code - FIRST) % 28 !== 0;
  return word + (closed ? '을' : '를');
}
