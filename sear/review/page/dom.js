// Building elements. Strings only ever become text nodes, so no name or answer can turn into markup.

export const $ = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

let toastTimer;

export function toast(text) {
  Object.assign($("toast"), { textContent: text, hidden: !text, onclick: () => toast("") });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => ($("toast").hidden = true), 5000 + 60 * text.length);
}

/** Show a dialog, and resolve with the value of the button that closed it. */
export function ask(dialog) {
  dialog.returnValue = "";
  dialog.onclick = ({ target }) => target.matches("button") && dialog.close(target.value);
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue)));
}
