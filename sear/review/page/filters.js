// Which photos the gallery shows, and in which order.

import { $, element } from "./dom.js";
import { FAULTS, ROUTES, STATUSES } from "./words.js";

const form = $("filters");
const MENUS = {
  status: ["Any status", STATUSES, (card) => [card.status, card.verdict ?? (card.picture && "waiting")]],
  fault: ["Any fault", FAULTS, (card) => card.faults],
  route: ["Any route", ROUTES, (card) => (card.picture ? [card.route] : [])],
};
const byName = new Intl.Collator(undefined, { numeric: true }).compare;

export function onChange(listener) {
  form.oninput = listener;
  form.onsubmit = (event) => event.preventDefault();
}

/** Fill the menus with what there is, and how many of each. */
export function offer(cards) {
  for (const [name, [any, labels, valuesOf]] of Object.entries(MENUS)) {
    const menu = form.elements[name], selected = menu.value, counts = {};
    for (const value of cards.flatMap(valuesOf)) counts[value] = (counts[value] ?? 0) + 1;
    const options = Object.entries(labels)
      .filter(([value]) => counts[value] || value === selected)
      .map(([value, label]) => element("option", { value }, `${label} (${(counts[value] ?? 0).toLocaleString()})`));
    menu.replaceChildren(element("option", { value: "" }, any), ...options);
    menu.value = selected;
  }
}

/** The server sends the least certain first. */
export function apply(cards) {
  const wanted = Object.fromEntries(new FormData(form)), text = wanted.name.trim().toLowerCase();
  const menus = Object.entries(MENUS).filter(([name]) => wanted[name]);
  const passed = cards.filter(
    (card) =>
      card.name.toLowerCase().includes(text) &&
      menus.every(([name, [, , valuesOf]]) => valuesOf(card).includes(wanted[name])),
  );
  return wanted.order ? passed.sort((a, b) => byName(a.name, b.name)) : passed;
}
