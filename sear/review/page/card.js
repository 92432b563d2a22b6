// One photo in the gallery.

import * as api from "./api.js";
import { element } from "./dom.js";
import { STATUSES, sentence } from "./words.js";

const NAMES = { ...STATUSES, saving: "Saving…", suggestion: "Suggestion", edit: "Your edit" };

function badges(card) {
  const trouble = card.status === "failed" ? "failed" : card.unsaved && "unsaved";
  const file = card.state === "missing" ? card.picture && "missing" : card.state === "edited" && !card.choice && "edited";
  const offer = card.suggestion ? "suggestion" : card.status === "unchanged" ? "unchanged" : card.state === "planned" && "planned";
  return [trouble, card.saving ? "saving" : file || card.choice || offer]
    .filter(Boolean)
    .map((kind) => element("span", { className: `badge ${kind}` }, NAMES[kind]));
}

/** `select(event)` is called when its box is ticked. */
export function cardElement(id, select) {
  const box = element("input", { type: "checkbox", tabIndex: -1, onclick: select });
  const frame = element("span", { className: "frame" }, element("span"), element("span", { className: "badges" }));
  const link = element("a", { href: `#${id}` }, frame, element("b"), element("small"));
  const made = element("div", { className: "card" }, link, element("label", { className: "tick" }, box));
  frame.onpointermove = ({ clientX, pointerType }) => {
    if (pointerType === "touch") return;
    const { left, width } = frame.getBoundingClientRect();
    frame.style.setProperty("--divide", `${(100 * (clientX - left)) / width}%`);
    addOriginal(made);
  };
  frame.onpointerleave = () => frame.style.removeProperty("--divide");
  return made;
}

/** It lies over the result, left of a divider. It is fetched only when it is to be seen. */
export function addOriginal(made) {
  const { card, picture } = made, changed = card.choice !== "rejected" && (card.change > 0 || card.verdict === "overruled");
  if (!picture || !changed || made.querySelector(".original")) return;
  const image = element("img", { src: api.thumbnail(card, "input"), alt: "", onerror: () => (original.hidden = true) });
  const original = element("span", { className: "original" }, image);
  made.querySelector(".badges").before(original);
}

/** The picture is fetched again only if it has changed. */
export function fill(made, card, selected) {
  const part = (selector) => made.querySelector(selector);
  part("input").checked = selected;
  if (made.card === card) return;
  const picture = card.state === "missing" ? "" : card.picture;
  if (made.picture !== picture || !picture) {
    part(".original")?.remove();
    const onerror = ({ target }) => target.replaceWith(element("span", {}, "No picture"));
    const text = card.picture ? "The output was deleted." : sentence(card.reason ?? "");
    part(".frame").firstChild.replaceWith(
      picture ? element("img", { src: api.thumbnail(card), alt: "", decoding: "async", onerror }) : element("span", {}, text),
    );
  }
  Object.assign(made, { card, picture });
  part(".badges").replaceChildren(...badges(card));
  part("a").title = [card.name, card.reason].filter(Boolean).join("\n");
  part("b").textContent = card.name;
  part("small").textContent = !card.picture ? `In ${card.folder}` : sentence(card.reason ?? card.summary);
  part("input").ariaLabel = `Select ${card.name}`;
  part(".tick").hidden = !card.picture;
}
