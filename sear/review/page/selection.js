// Ticking photos in the gallery, and choosing for all of them at once.

import * as api from "./api.js";
import { $, complain, toast } from "./dom.js";
import { counted } from "./words.js";

const KEYS = { k: "accept", a: "suggestion", x: "reject", u: "undo" };
const SUITS = {
  accept: (card) => !card.verdict && card.state !== "missing",
  suggestion: (card) => card.suggestion && !card.verdict,
  reject: (card) => card.choice !== "rejected" && !card.own_version,
  undo: (card) => Boolean(card.verdict),
};
const ids = new Set();
let cards = [], last, redraw, started;

export const has = (id) => ids.has(id);
const suited = (action) => cards.filter((card) => ids.has(card.id) && !card.saving && SUITS[action](card));

/** `onTick` is called when the ticks change, and `onStart` when choices have been sent. */
export function listen(onTick, onStart) {
  redraw = () => (describe(), onTick());
  started = onStart;
}

/** Only what the filters show can be selected. */
export function among(shown) {
  cards = shown.filter((card) => card.picture);
  const present = new Set(cards.map((card) => card.id));
  for (const id of ids) if (!present.has(id)) ids.delete(id);
  describe();
}

/** With `range`, everything since the last one goes the same way. */
export function toggle(id, range) {
  const [from, to] = [last, id].map((each) => cards.findIndex((card) => card.id === each)), on = !ids.has(id);
  if (to < 0) return;
  const ends = range && from >= 0 ? [Math.min(from, to), Math.max(from, to)] : [to, to];
  for (const card of cards.slice(ends[0], ends[1] + 1)) ids[on ? "add" : "delete"](card.id);
  last = id;
  redraw();
}

export function all() {
  for (const card of cards) ids.add(card.id);
  redraw();
}

function clear() {
  ids.clear();
  redraw();
}

export function onKey({ key, repeat }) {
  const action = KEYS[key.toLowerCase()];
  if (!ids.size || !(action || key === "Escape")) return false;
  if (!repeat) $(action ? `many-${action}` : "many-clear").click();
  return true;
}

function describe() {
  $("many").hidden = !ids.size;
  $("many-count").textContent = `${ids.size.toLocaleString()} selected`;
  $("select-all").disabled = ids.size === cards.length;
  for (const action in SUITS) $(`many-${action}`).disabled = !suited(action).length;
}

async function act(action) {
  const chosen = cards.filter((card) => ids.has(card.id));
  try {
    const { started: begun } = await api.post("choices", { action, ids: suited(action).map((card) => card.id) });
    const doing = { accept: "Keeping", suggestion: "Using the suggestion for", reject: "Rejecting", undo: "Undoing" };
    const unused = action === "accept" && chosen.filter((card) => card.suggestion && begun.includes(card.id)).length;
    const spared = chosen.filter((card) => (action === "reject" ? card.own_version : action === "suggestion" && card.suggestion && card.verdict));
    const lines = [
      `${doing[action]} ${counted(begun.length, "photo")}.`,
      unused && `${counted(unused, "suggestion")} not used.`,
      spared.length && `Your own choice stays for ${counted(spared.length, "photo")}.`,
    ];
    toast(lines.filter(Boolean).join(" "));
    clear();
    started();
  } catch (error) {
    complain(error);
  }
}

for (const action in SUITS) $(`many-${action}`).onclick = () => act(action);
$("many-clear").onclick = clear;
$("select-all").onclick = all;
