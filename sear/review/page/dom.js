// Building elements. Strings only ever become text nodes, so no name or answer can turn into markup.

export const $ = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

/** Set an element's text, and hide it if there is none. */
export function say(id, text) {
  if ($(id).textContent !== (text || "")) $(id).textContent = text || "";
  $(id).hidden = !text;
}

const MOST_LINES = 4;
let toastTimer;

export function toast(...lines) {
  lines = [...new Set(lines)];
  if (!lines.length) return;
  const more = lines.length > MOST_LINES ? [`And ${lines.length - MOST_LINES} more.`] : [];
  const text = [...lines.slice(0, MOST_LINES), ...more].join("\n");
  say("toast", text);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => say("toast", ""), 5000 + 60 * text.length);
}

/** The bar at the top already says that the server is away. */
export const complain = (error) => (error.kind === "Offline" && !$("offline").hidden) || toast(error.message);

/** Show a dialog, and resolve with the value of the button that closed it. */
export function ask(dialog) {
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclick = ({ target }) => target.matches(".buttons button") && (dialog.close(), resolve(target.value));
    // This event comes a frame late, so it may belong to the dialog's previous showing.
    dialog.onclose = () => dialog.open || resolve("");
  });
}

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

$("toast").onclick = () => say("toast", "");
