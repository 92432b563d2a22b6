// Which photos the gallery shows, and in which order. The address holds both, so that a reload keeps them.

import { $, element } from "./dom.js";
import { ROUTES, STATUSES, sentence } from "./words.js";

const form = $("filters");
export const isWaiting = (card) => Boolean(card.picture) && !card.verdict && !card.saving;
const MENUS = {
  status: (card) => [
    card.status, card.state, card.choice,
    isWaiting(card) && "waiting", card.suggestion && "suggestion", card.unsaved && "unsaved",
  ],
  fault: (card) => card.faults,
  route: (card) => (card.picture ? [card.route] : []),
};
const compareNames = new Intl.Collator(undefined, { numeric: true }).compare;
const failuresLast = (a, b) => !a.picture - !b.picture;
const ORDERS = {
  change: (a, b) => failuresLast(a, b) || b.change - a.change,
  doubt: (a, b) => failuresLast(a, b) || a.certainty - b.certainty,
  name: (a, b) => compareNames(a.name, b.name),
};

/** Without case and accents, however those are encoded. */
const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toUpperCase();

export const wanted = (name) => new URLSearchParams(location.search).get(name) ?? "";

export function onChange(listener) {
  form.oninput = () => {
    const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
    history.replaceState(null, "", `${location.pathname}${query.size ? "?" : ""}${query}`);
    listener();
  };
  form.onsubmit = (event) => (event.preventDefault(), document.activeElement.blur());
}

export function choose(name, value) {
  form.elements[name].value = value;
  form.oninput();
}

/** Fill the menus with what there is, and how many of each. */
export function offer(cards, labels) {
  const faults = Object.fromEntries(Object.entries(labels).map(([name, label]) => [name, sentence(label)]));
  for (const [name, known] of Object.entries({ status: STATUSES, fault: faults, route: ROUTES })) {
    const menu = form.elements[name], selected = wanted(name), counts = new Map();
    for (const value of cards.flatMap(MENUS[name])) counts.set(value, (counts.get(value) ?? 0) + 1);
    const options = Object.entries({ ...(selected && !known[selected] && { [selected]: selected }), ...known })
      .filter(([value]) => counts.has(value) || value === selected)
      .map(([value, label]) => element("option", { value }, `${label} (${(counts.get(value) ?? 0).toLocaleString()})`));
    options.unshift(element("option", { value: "" }, `Any ${name}`));
    // Replacing the options would close a menu that is open.
    if (menu.textContent !== options.map((option) => option.text).join("")) menu.replaceChildren(...options);
    menu.value = selected;
  }
}

/** The server sends the riskiest first. The photo `open` passes whatever has become of it. */
export function apply(cards, open) {
  const text = plain(wanted("name").trim());
  const tests = Object.entries(MENUS).map(([name, valuesOf]) => [wanted(name), valuesOf]).filter(([value]) => value);
  const named = (card) => !text || plain(card.folder ? `${card.folder}/${card.name}` : card.name).includes(text);
  const passes = (card) => named(card) && tests.every(([value, valuesOf]) => valuesOf(card).includes(value));
  return cards.filter((card) => card.id === open || passes(card)).sort(ORDERS[form.elements.order.value] ?? (() => 0));
}

form.elements.name.value = wanted("name");
form.elements.order.value = Object.hasOwn(ORDERS, wanted("order")) ? wanted("order") : "";
