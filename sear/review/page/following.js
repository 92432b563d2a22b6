// Keeping up with the server: new photos, saves that end, and its going away and coming back.

import * as api from "./api.js";
import { $, complain, say, toast } from "./dom.js";
import * as gallery from "./gallery.js";
import * as photo from "./photo.js";
import * as preview from "./preview.js";
import * as toolbox from "./toolbox.js";

const IDLE = 1500, BUSY = 500; // ms between two looks
let mark = null, away = true, stale = false, wake = () => {};

/** `onReach` is called once the photos are listed: at the start, and after each absence of the server. */
export async function follow(onReach) {
  for (;;) {
    const busy = await look(onReach).catch(lose);
    if (!stale) await new Promise((resolve) => setTimeout((wake = resolve), busy ? BUSY : IDLE));
    while (document.hidden) await new Promise((resolve) => (wake = resolve));
  }
}

async function look(onReach) {
  const asked = stale;
  stale = false;
  const status = await api.get("status"), ended = gallery.markSaving(status.saving);
  photo.progress(status);
  report(status.news);
  if (status.mark !== mark || asked || ended || away) {
    mark = await gallery.load();
    await photo.refresh();
  }
  if (away) {
    away = false;
    say("offline", "");
    gallery.redraw();
    onReach();
    toolbox.load().catch(complain);
  }
  return !mark || preview.isRendering() || Object.keys(status.saving).length;
}

function lose(error) {
  away = true;
  say("toast", "");
  if ($("photo").hidden) say("offline", error.message);
  else photo.fail(error);
}

/** Each piece of news once, also across a reload, and none from before the tab was opened. A server that has restarted counts from 1 again. */
function report(news) {
  const latest = news.at(-1)?.number ?? 0, heard = Number(sessionStorage.heard ?? latest);
  toast(...news.filter(({ number }) => number > heard || latest < heard).map(({ text }) => text));
  sessionStorage.heard = latest;
}

/** Files may have been edited or deleted meanwhile, which the record does not show. */
export function relist() {
  stale = true;
  wake();
}

addEventListener("started", relist);
addEventListener("focus", relist);
document.addEventListener("visibilitychange", relist);
