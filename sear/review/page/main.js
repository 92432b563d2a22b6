// Moving between the gallery and a photo, which the address names after its "#"; the keys; light and dark.

import { $, ask, toast } from "./dom.js";
import * as gallery from "./gallery.js";
import "./gestures.js";
import * as photo from "./photo.js";

let current = "", scrolled = 0;

function route() {
  const last = current;
  current = /^#[0-9a-f]+$/.test(location.hash) ? location.hash.slice(1) : "";
  if (!last) scrolled = $("scroller").scrollTop;
  $("gallery").hidden = Boolean(current);
  $("photo").hidden = !current;
  if (!current) {
    photo.close();
    $("scroller").scrollTop = scrolled;
    return gallery.returnTo(last);
  }
  const { index, total, previous, next } = gallery.around(current);
  $("place").textContent = index < 0 ? "" : `${(index + 1).toLocaleString()} / ${total.toLocaleString()}`;
  for (const [button, card] of [[$("previous"), previous], [$("next"), next]]) {
    button.disabled = !card;
    button.onclick = () => {
      history.replaceState(null, "", `#${card.id}`); // so that Back leads to the gallery
      route();
    };
  }
  if (!last) $("name").focus();
  photo.open(current);
}

function switchTheme() {
  const root = document.documentElement.dataset;
  const dark = root.theme ? root.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.theme = localStorage.theme = dark ? "light" : "dark";
}

function onKey(event) {
  const { key, target } = event;
  // AltGr, which many keyboards need for [ and ], comes as Ctrl with Alt, and on a Mac as Alt.
  const shortcut = event.metaKey || (event.ctrlKey && !event.altKey) || (event.altKey && key.length > 1);
  if (event.defaultPrevented || shortcut || document.querySelector("dialog[open]")) return;
  if (target.matches("#filters *") || (target.matches("input") && /^(Arrow|Page|Home|End)/.test(key))) return;
  const everywhere = { "?": () => ask($("help")), t: switchTheme }[key];
  const button = current && !event.shiftKey && { ArrowLeft: "previous", ArrowRight: "next", Escape: "back" }[key];
  if (everywhere) everywhere();
  else if (button) $(button).click();
  else if (!(current ? photo : gallery).onKey(event)) return;
  event.preventDefault();
}

const load = () => gallery.load().catch((error) => toast(error.message));

if (localStorage.theme) document.documentElement.dataset.theme = localStorage.theme;
document.querySelector("[data-theme-switch]").onclick = switchTheme;
for (const button of document.querySelectorAll("[data-help]")) button.onclick = () => ask($("help"));
$("back").onclick = () => (location.hash = "");
addEventListener("keydown", onKey);
addEventListener("hashchange", route);
// A batch may have gone on meanwhile.
document.addEventListener("visibilitychange", () => document.hidden || current || load());
await load();
route();
