const box = document.querySelector('#toast');
const undoButton = document.querySelector('#undo');
let onUndo = null;

export function toast(text, undo = null) {
  document.querySelector('#toast-text').textContent = text;
  onUndo = undo;
  undoButton.hidden = !undo;
  box.hidden = false;
}

undoButton.addEventListener('click', () => {
  box.hidden = true;
  onUndo();
});

document.querySelector('#dismiss').addEventListener('click', () => {
  box.hidden = true;
});
