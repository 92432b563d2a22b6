// The grid. Only the rows in sight exist as elements, so its cost does not grow with the run.

import * as api from "./api.js";
import { addOriginal, cardElement, fill } from "./card.js";
import { $, say } from "./dom.js";
import * as filters from "./filters.js";
import * as selection from "./selection.js";
import { counted } from "./words.js";

const CAPTION = 56, SPARE_ROWS = 1;
const scroller = $("scroller"), grid = $("grid");
const drawn = new Map(); // a card's element, by its id
let all = [], shown = [], labels = {}, saving = {}, layout = { columns: 1, row: 1 };
let open = ""; // While a photo is, the others keep their places, so that "next" leads on from it.

/** Resolves with the server's mark for this listing, unless it has more to add. */
export async function load() {
  const listing = await api.get("photos");
  all = listing.photos;
  labels = listing.labels;
  $("folder").textContent = listing.folder;
  document.title = `${listing.folder} · SEAR review`;
  refresh();
  return listing.unread ? null : listing.mark;
}

export function update(card, save) {
  all = all.map((other) => (other.id === card.id ? card : other));
  saving = { ...saving, [card.id]: save };
  refresh();
}

/** Returns whether a save has ended. That one counts as pending until the next listing says how. */
export function markSaving(pending) {
  const changed = String(Object.keys(pending)) !== String(Object.keys(saving));
  all = all.map((card) => (saving[card.id] && !pending[card.id] ? { ...card, ending: true } : card));
  saving = pending;
  if (changed) refresh();
  return all.some((card) => card.ending);
}

/** Fetch the thumbnails again. */
export function redraw() {
  grid.replaceChildren();
  drawn.clear();
  draw();
}

export function around(id) {
  const index = shown.findIndex((card) => card.id === id);
  const waiting = [...shown.slice(index + 1), ...shown.slice(0, Math.max(0, index))].find(filters.isWaiting);
  const next = index < 0 ? undefined : shown[index + 1];
  return { index, total: shown.length, previous: shown[index - 1], next, waiting };
}

export function leaveFor(id) {
  open = id;
  draw();
}

/** Come back from a photo, to its card or to the one that has taken its place. */
export function returnTo(id) {
  const { index } = around(id);
  open = "";
  refresh();
  scroller.scrollTop = Number(sessionStorage[`scroll ${location.search}`] ?? 0);
  if (index >= 0) focus(around(id).index < 0 ? index : around(id).index);
}

export function onKey(event) {
  const { columns, row } = layout, page = columns * Math.max(1, Math.floor(scroller.clientHeight / row));
  const current = shown.findIndex((card) => drawn.get(card.id)?.contains(document.activeElement));
  if (event.key === " " && current >= 0) return selection.toggle(shown[current].id, event.shiftKey), true;
  if (event.key === "b") return $("compare").click(), true;
  const move = {
    ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns,
    PageUp: -page, PageDown: page, Home: -shown.length, End: shown.length,
  }[event.key];
  if (!move) return selection.onKey(event);
  const fresh = current < 0 && event.key.startsWith("Arrow");
  focus(fresh ? columns * Math.round(scroller.scrollTop / row) : current + move);
  return true;
}

function refresh() {
  const cards = all.map((card) => (saving[card.id] || card.ending ? { ...card, saving: true } : card));
  const passing = filters.apply(cards, open), byId = new Map(cards.map((card) => [card.id, card]));
  const placed = open ? shown.map((card) => byId.get(card.id)).filter(Boolean) : [];
  shown = [...new Set([...placed, ...passing])];
  filters.offer(cards, labels);
  selection.among(shown);
  summarise(cards);
  draw();
  dispatchEvent(new Event("listed"));
}

function summarise(cards) {
  const count = (test) => cards.filter(test).length, total = counted(cards.length, "photo");
  const left = count(filters.isWaiting), pending = count((card) => card.saving);
  const done = !left && !pending && cards.some((card) => card.picture);
  const standing = [left && `${left.toLocaleString()} to review`, pending && `saving ${pending.toLocaleString()}`];
  say("count", shown.length === cards.length ? total : `${shown.length.toLocaleString()} of ${total}`);
  for (const id of ["left", "photo-left"]) say(id, done ? "All done" : standing.filter(Boolean).join(", "));
  $("left").disabled = !left;
  const plan = cards.some((card) => card.state === "planned")
    ? "This is a dry run, and your choices change only the plan. To write the photos, run the same “sear restore” without --dry-run."
    : "";
  say("notice", [done && "All done: you have reviewed every photo.", plan].filter(Boolean).join(" "));
  say("nothing", !shown.length && (cards.length ? "No photo matches." : "There are no photos yet."));
}

function focus(wanted) {
  const index = Math.max(0, Math.min(shown.length - 1, wanted));
  const top = Math.floor(index / layout.columns) * layout.row;
  scroller.scrollTop = Math.min(top, Math.max(scroller.scrollTop, top + layout.row + 24 - scroller.clientHeight));
  draw();
  drawn.get(shown[index]?.id)?.firstChild.focus({ preventScroll: true });
}

function draw() {
  const room = grid.clientWidth, gap = room < 600 ? 10 : 18, focused = document.activeElement;
  const columns = Math.max(2, Math.floor(room / 260)), width = (room - gap * (columns - 1)) / columns;
  const row = 0.75 * width + CAPTION + gap / 2;
  let first = 0, visible = [];
  if (room) { // Otherwise a photo is open, and no thumbnail should hold it up.
    layout = { columns, row };
    grid.style.height = `${Math.ceil(shown.length / columns) * row}px`;
    first = columns * Math.max(0, Math.floor(scroller.scrollTop / row) - SPARE_ROWS);
    visible = shown.slice(first, first + columns * (Math.ceil(scroller.clientHeight / row) + 1 + 2 * SPARE_ROWS));
  }
  for (const [id, made] of drawn) {
    if (visible.some((card) => card.id === id)) continue;
    for (const image of made.querySelectorAll("img")) image.removeAttribute("src"); // which withdraws the request
    made.remove();
    drawn.delete(id);
  }
  visible.forEach((card, offset) => {
    const { id } = card, index = first + offset;
    if (!drawn.has(id)) drawn.set(id, cardElement(id, (event) => selection.toggle(id, event.shiftKey)));
    const made = drawn.get(id), left = (index % columns) * (width + gap), top = Math.floor(index / columns) * row;
    fill(made, card, selection.has(id));
    if ($("compare").ariaPressed === "true") addOriginal(made);
    Object.assign(made.style, { left: `${left}px`, top: `${top}px`, width: `${width}px` });
    if (grid.children[offset] !== made) grid.insertBefore(made, grid.children[offset] ?? null); // for Tab
  });
  if (grid.contains(focused)) focused.focus({ preventScroll: true }); // Moving an element takes its focus.
}

filters.onChange(() => {
  scroller.scrollTop = 0;
  refresh();
});
selection.listen(draw, () => dispatchEvent(new Event("started")));
$("compare").ariaPressed = localStorage.compare ?? false;
$("compare").onclick = () => {
  localStorage.compare = $("compare").ariaPressed = $("compare").ariaPressed !== "true";
  draw();
};
$("left").onclick = () => filters.choose("status", "waiting");
scroller.addEventListener("scroll", () => {
  if (!open) sessionStorage[`scroll ${location.search}`] = scroller.scrollTop;
  draw();
});
new ResizeObserver(draw).observe(scroller);
