// The grid. Only the rows in sight exist as elements, so its cost does not grow with the run.

import * as api from "./api.js";
import { $, element } from "./dom.js";
import * as filters from "./filters.js";
import { STATUSES, sentence } from "./words.js";

const CAPTION = 56, SPARE_ROWS = 1;
const scroller = $("scroller"), grid = $("grid");
const drawn = new Map(); // a card's element, by the card
let all = [], shown = [], layout = { columns: 1, row: 1 };

export async function load() {
  const { folder, photos } = await api.photos();
  // An unchanged card keeps its identity, and so its element and its picture.
  const known = new Map([...drawn.keys()].map((card) => [JSON.stringify(card), card]));
  all = photos.map((card) => (known.size && known.get(JSON.stringify(card))) || card);
  $("folder").textContent = folder;
  document.title = `${folder} · SEAR review`;
  refilter();
}

/** The filters wait for the return to the gallery, so that "next" still leads on from here. */
export function update(card) {
  [all, shown] = [all, shown].map((cards) => cards.map((other) => (other.id === card.id ? card : other)));
}

export function around(id) {
  const index = shown.findIndex((card) => card.id === id);
  return { index, total: shown.length, previous: shown[index - 1], next: index < 0 ? undefined : shown[index + 1] };
}

/** Come back from a photo, to its card or to the one that has taken its place. */
export function returnTo(id) {
  const { index } = around(id);
  refilter();
  if (index >= 0) focus(around(id).index < 0 ? index : around(id).index);
}

export function onKey(event) {
  const { columns, row } = layout, page = columns * Math.max(1, Math.floor(scroller.clientHeight / row));
  const move = {
    ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns,
    PageUp: -page, PageDown: page, Home: -shown.length, End: shown.length,
  }[event.key];
  if (!move) return false;
  const current = shown.findIndex((card) => drawn.get(card) === document.activeElement);
  const fresh = current < 0 && event.key.startsWith("Arrow");
  focus(fresh ? columns * Math.round(scroller.scrollTop / row) : current + move);
  return true;
}

function refilter() {
  filters.offer(all);
  shown = filters.apply(all);
  const total = `${all.length.toLocaleString()} photo${all.length === 1 ? "" : "s"}`;
  $("count").textContent = shown.length === all.length ? total : `${shown.length.toLocaleString()} of ${total}`;
  $("nothing").hidden = shown.length > 0;
  draw();
}

function focus(wanted) {
  const index = Math.max(0, Math.min(shown.length - 1, wanted));
  const top = Math.floor(index / layout.columns) * layout.row;
  scroller.scrollTop = Math.min(top, Math.max(scroller.scrollTop, top + layout.row + 24 - scroller.clientHeight));
  draw();
  drawn.get(shown[index])?.focus({ preventScroll: true });
}

function draw() {
  const room = grid.clientWidth, gap = room < 600 ? 10 : 18;
  const columns = Math.max(2, Math.floor(room / 260)), width = (room - gap * (columns - 1)) / columns;
  const row = 0.75 * width + CAPTION + gap / 2;
  let first = 0, visible = [];
  if (room) { // Otherwise a photo is open, and no thumbnail should hold it up.
    layout = { columns, row };
    grid.style.height = `${Math.ceil(shown.length / columns) * row}px`;
    first = columns * Math.max(0, Math.floor(scroller.scrollTop / row) - SPARE_ROWS);
    visible = shown.slice(first, first + columns * (Math.ceil(scroller.clientHeight / row) + 1 + 2 * SPARE_ROWS));
  }
  for (const [card, link] of drawn) {
    if (visible.includes(card)) continue;
    link.querySelector("img")?.removeAttribute("src"); // which withdraws the request
    link.remove();
    drawn.delete(card);
  }
  visible.forEach((card, offset) => {
    if (!drawn.has(card)) drawn.set(card, cardElement(card));
    const link = drawn.get(card), index = first + offset;
    const left = (index % columns) * (width + gap), top = Math.floor(index / columns) * row;
    Object.assign(link.style, { left: `${left}px`, top: `${top}px`, width: `${width}px` });
    if (grid.children[offset] !== link) grid.insertBefore(link, grid.children[offset] ?? null); // for Tab
  });
}

function cardElement(card) {
  const mark = card.status === "failed" ? "failed" : (card.verdict ?? (card.status === "unchanged" && "unchanged"));
  const onerror = ({ target }) => target.replaceWith("No picture");
  const frame = element(
    "span",
    { className: "frame" },
    card.picture ? element("img", { src: api.thumbnail(card), alt: "", decoding: "async", onerror }) : "No picture",
    mark && element("span", { className: `badge ${mark}` }, STATUSES[mark]),
  );
  return element(
    "a",
    { className: "card", href: `#${card.id}`, title: card.name },
    frame,
    element("b", {}, card.name),
    element("small", {}, card.picture ? sentence(card.summary) : "Not restored"),
  );
}

filters.onChange(() => {
  scroller.scrollTop = 0;
  refilter();
});
scroller.addEventListener("scroll", draw, { passive: true });
new ResizeObserver(draw).observe(scroller);
