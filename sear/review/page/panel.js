// The words and controls beside the picture.

import { $, element, say } from "./dom.js";
import { glimpse } from "./glimpses.js";
import { tree } from "./tree.js";
import { EDITED, effect, full, inFile, nameOf, offered, same, sameMake, sameSteps } from "./versions.js";
import * as words from "./words.js";

const STATES = {
  edited: "This file was changed after SEAR wrote it.",
  missing: "The output is no longer in the folder. Choosing a version writes it again.",
};

const row = (version, pick, ...content) =>
  Object.assign(element("button", { className: "version", onclick: () => pick(version) }, ...content), { version });

/** What holds for the photo, whichever version is shown. `pick(version)` is called with the user's. */
export function describe(photo, pick) {
  const { card } = photo, remark = (className) => (text) => element("p", { className }, text);
  $("diagnosis").textContent = card.picture ? words.sentence(card.summary) : "Not restored";
  const state = card.choice !== "edit" && STATES[photo.state], unsaved = card.unsaved && `Not saved: ${card.unsaved}`;
  const warnings = [card.picture && photo.error, unsaved, state, photo.input_problem].filter(Boolean);
  const remarks = card.picture ? [...photo.doubts, ...photo.notes.map((note) => `Note: ${note}`)] : [photo.input];
  $("remarks").replaceChildren(...warnings.map(remark("warning")), ...remarks.map(remark("")));
  $("work").hidden = $("actions").hidden = !card.picture;
  if (!card.picture) return;

  const taken = [inFile(photo), photo.saving?.version].some((version) => sameSteps(version?.picked, photo.suggested));
  $("suggestion").hidden = !photo.suggested.length || taken;
  $("suggestion-steps").textContent = effect(full(photo.suggested));
  $("tree-part").hidden = !photo.tried.length;
  $("tree-title").textContent = `Search tree (${photo.tried.length} scored)`;
  $("tree").replaceChildren(tree(photo, (steps, ...content) => row(full(steps), pick, ...content)));
  const facts = {
    Input: photo.input, Route: words.ROUTES[card.route], Diagnoser: photo.diagnoser,
    Scorers: photo.scorers?.join(", "), Judge: photo.judge, Time: photo.seconds && `${photo.seconds.toFixed(1)} s`,
  };
  $("facts").replaceChildren(
    ...Object.entries(facts).flatMap(([term, text]) => (text ? [element("dt", {}, term), element("dd", {}, text)] : [])),
  );
}

export function listVersions(photo, draft, pick) {
  const planned = photo.state === "planned", alone = planned ? "SEAR would leave it alone" : "SEAR left it alone";
  $("versions").replaceChildren(
    ...offered(photo, draft).map(({ picked, strength, strokes, key, title, role, isNew }) => {
      const version = picked ? { picked, strength, strokes } : EDITED;
      const place = same(version, photo.saving?.version) ? "being saved" : same(version, inFile(photo)) && `in the ${planned ? "plan" : "file"}`;
      const mark = place && element("em", {}, place + (strength < 100 ? ` at ${strength}%` : ""));
      const origin = role ?? (isNew ? "From your search" : picked?.length === 0 && !photo.trajectory.length && alone);
      const what = element("span", { className: "what" }, title, element("small", {}, origin && `${origin} `, mark));
      return Object.assign(row(version, pick, glimpse(version), what, element("kbd", {}, key)), { title: words.steps(picked ?? []) });
    }),
  );
}

/** What depends on the version that is shown. */
export function mark(photo, shown) {
  for (const list of [$("versions"), $("tree")]) {
    const rows = [...list.querySelectorAll("button")];
    const own = rows.find(({ version }) => same(version, shown)) ?? rows.find(({ version }) => sameMake(version, shown));
    for (const each of rows) each.ariaPressed = each === own;
  }
  $("strength").value = shown.strength;
  $("strength").disabled = !shown.picked?.length;
  $("strength-value").value = `${shown.strength}%`;
  const { saving, card } = photo, held = same(shown, inFile(photo)), settled = held && Boolean(card.verdict);
  const place = photo.state === "planned" ? "plan" : "file";
  const keep = shown === EDITED ? "Keep my edit" : shown.picked.length ? "Keep this result" : "Leave it as it is";
  const offer = held ? keep : shown.picked?.length ? "Use this version" : "Take the original";
  $("choose").textContent = saving ? `Saving…${words.progress(saving.progress)}` : settled ? `In the ${place}` : offer;
  $("choose").disabled = $("accept").disabled = Boolean(saving);
  $("choose").disabled ||= settled;
  $("undo").textContent = saving ? "Cancel" : "Undo";
  $("undo").disabled = !saving && !photo.choice;
  const chosen = { edit: () => "You kept your edit", kept: () => `You kept: ${nameOf(photo, photo.choice)}` }[card.choice];
  const standing = !card.verdict ? "Not yet reviewed" : (chosen?.() ?? `You chose: ${nameOf(photo, photo.choice)}`);
  const pending = saving && `Saving${saving.version ? `: ${nameOf(photo, saving.version)}` : ""}. You can move on.`;
  say("standing", pending || (held ? standing : `A preview: the ${place} is unchanged`));
}
