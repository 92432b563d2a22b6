// Moving between the gallery and a photo, which the address names after its "#"; the keys; light and dark.

import * as brush from "./brush.js";
import { $, ask, toast } from "./dom.js";
import { follow, relist } from "./following.js";
import * as gallery from "./gallery.js";
import "./gestures.js";
import * as photo from "./photo.js";
import * as rules from "./rules.js";
import * as selection from "./selection.js";

let current = "", pointing = false; // whether the mouse or a finger was used last, and not the keyboard

/** Returns the photo that was open before. */
function turn() {
  const last = current;
  current = location.hash.slice(1).replace(/\W/g, "_");
  $("gallery").hidden = Boolean(current);
  $("photo").hidden = !current;
  if (current) gallery.leaveFor(current);
  return last;
}

function route() {
  const last = turn();
  if (!current) {
    photo.close();
    gallery.returnTo(last);
    return last && relist();
  }
  locate();
  if (!last) $("name").focus();
  photo.open(current);
}

function locate() {
  const { index, total, previous, next } = gallery.around(current);
  $("place").textContent = index < 0 ? "" : `${(index + 1).toLocaleString()} / ${total.toLocaleString()}`;
  $("previous").disabled = !previous;
  $("next").disabled = !next;
}

/** `which` is "previous", "next" or "waiting". */
function go(which) {
  const card = gallery.around(current)[which];
  if (!card) return which === "waiting" && toast("No other photo here is waiting for you.");
  history.replaceState(null, "", `#${card.id}`); // so that Back leads to the gallery
  route();
}

function switchTheme() {
  const root = document.documentElement.dataset;
  const dark = root.theme ? root.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.theme = localStorage.theme = dark ? "light" : "dark";
}

/** A slider or menu keeps the arrow keys only if the keyboard led to it, and only until another key acts. */
function belongsToControl({ key, target }) {
  if (target.matches("input[type=search]")) return true;
  if (pointing && target.matches("input, select")) target.blur();
  else if (target.matches("select")) return key !== "Escape";
  else return target.matches("input[type=range]") && /^(Arrow|Page|Home|End)/.test(key);
}

function onKey(event) {
  const { key, target } = event, owned = key !== "Tab" && belongsToControl(event);
  pointing = false;
  if (event.defaultPrevented || owned || document.querySelector("dialog[open]")) return;
  // AltGr, which many keyboards need for [ and ], comes as Ctrl with Alt, and on a Mac as Alt.
  const shortcut = event.metaKey || (event.ctrlKey && !event.altKey) || (event.altKey && key.length > 1);
  const moves = { ArrowLeft: () => go("previous"), ArrowRight: () => go("next"), n: () => go("waiting"), Escape: escape };
  const action = shortcut
    ? (current ? key === "z" && brush.isOn() && (() => $("brush-undo").click()) : key === "a" && selection.all)
    : ({ "?": () => ask($("help")), t: switchTheme, l: rules.open }[key] ?? (current && !event.shiftKey && moves[key]));
  if (action) action();
  else if (shortcut || !(current ? photo : gallery).onKey(event)) return;
  event.preventDefault();
  if (target.matches("input[type=range], #divider") && !",.[]".includes(key)) target.blur();
}

const back = () => (location.hash = "");
const escape = () => (brush.isOn() ? brush.toggle(false) : back());

if (localStorage.theme) document.documentElement.dataset.theme = localStorage.theme;
$("theme").onclick = switchTheme;
$("back").onclick = back;
$("previous").onclick = () => go("previous");
$("next").onclick = () => go("next");
for (const button of document.querySelectorAll("[data-help]")) button.onclick = () => ask($("help"));
for (const button of document.querySelectorAll("[data-rules]")) button.onclick = rules.open;
addEventListener("pointerdown", () => (pointing = true), true);
addEventListener("keydown", onKey);
addEventListener("hashchange", route);
addEventListener("listed", locate);
turn();
follow(route);
