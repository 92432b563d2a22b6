// What SEAR has learned from the user's choices, and taking that back.

import * as api from "./api.js";
import { $, ask, element, say } from "./dom.js";
import { counted, sentence } from "./words.js";

const NONE = "There are no rules yet. If you make the same correction on three similar photos, SEAR makes it for you on the next one.";

async function list(request) {
  try {
    const { rules } = await request;
    $("rule-list").replaceChildren(...rules.map(row));
    say("rules-note", rules.length ? "Retracting a rule changes no photo, only what later runs do." : NONE);
  } catch (error) {
    say("rules-note", error.message);
  }
}

function row({ name, text, photos }) {
  const what = element("span", {}, `${sentence(text)}.`, element("small", {}, `From your choices on ${counted(photos, "photo")}`));
  return element("li", {}, what, element("button", { onclick: () => list(api.post("rules/retract", { name })) }, "Retract"));
}

export async function open() {
  $("rule-list").replaceChildren();
  await list(api.get("rules"));
  ask($("rules"));
}
