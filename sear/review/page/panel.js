// The words and controls beside the picture.

import { $, element } from "./dom.js";
import { tree } from "./tree.js";
import { EDITED, full, inFile, nameOf, offered, same, sameSteps } from "./versions.js";
import * as words from "./words.js";

const STATES = {
  edited: "This file was changed after SEAR wrote it.",
  missing: "The output is no longer in the folder. Choosing a version writes it again.",
};

function button(picked, onclick, className, ...content) {
  return Object.assign(element("button", { className, onclick }, ...content), { picked });
}

/** What holds for the photo, whichever version is shown. `pick(steps)` is called with the user's. */
export function describe(photo, pick) {
  const { card } = photo, remark = (className) => (text) => element("p", { className }, text);
  $("diagnosis").textContent = card.picture ? words.sentence(card.summary) : "Not restored";
  const warnings = [card.picture && photo.error, STATES[photo.state], photo.input_problem].filter(Boolean);
  const remarks = card.picture ? [...photo.doubts, ...photo.notes.map((note) => `Note: ${note}`)] : [photo.input];
  $("remarks").replaceChildren(...warnings.map(remark("warning")), ...remarks.map(remark("")));
  $("work").hidden = $("actions").hidden = !card.picture;
  if (!card.picture) return;

  const row = (picked, ...content) => button(picked, () => pick(picked), "version", ...content);
  $("versions").replaceChildren(
    ...offered(photo).map(({ picked, gain, key, name }) => {
      const held = inFile(photo), strength = held?.strength < 100 ? ` at ${held.strength}%` : "";
      const mark = held && sameSteps(held.picked, picked) && element("em", {}, `in the file${strength}`);
      const how = picked && (words.steps(picked) || (photo.trajectory.length ? "" : "SEAR left it alone"));
      const what = element("span", { className: "what" }, name, mark, element("small", {}, how));
      const score = element("span", { className: "gain", title: "SEAR’s estimate of the gain" }, words.decibels(gain));
      return row(picked, element("kbd", {}, key), what, score);
    }),
  );
  $("tree-part").hidden = !photo.tried.length;
  $("tree-title").textContent = `Search tree (${photo.tried.length} scored)`;
  $("tree").replaceChildren(tree(photo, row));
  const facts = {
    Input: photo.input, Route: words.ROUTES[card.route], Diagnoser: photo.diagnoser,
    Scorers: photo.scorers?.join(", "), Judge: photo.judge, Time: photo.seconds && `${photo.seconds.toFixed(1)} s`,
  };
  $("facts").replaceChildren(
    ...Object.entries(facts).flatMap(([term, text]) => (text ? [element("dt", {}, term), element("dd", {}, text)] : [])),
  );
}

/** The steps of the trajectory that was picked. `stop(steps)` is called with those up to the user's. */
export function listSteps(trajectory, stop) {
  $("steps-part").hidden = trajectory.length < 2;
  $("steps").replaceChildren(
    ...trajectory.flatMap((step, index) => {
      const picked = trajectory.slice(0, index + 1);
      return [index ? "→" : "", button(picked, () => stop(picked), "", words.step(step))];
    }),
  );
}

/** What depends on the version that is shown. */
export function mark(photo, shown, saving) {
  for (const control of $("work").querySelectorAll("button")) control.ariaPressed = sameSteps(control.picked, shown.picked);
  $("strength").value = shown.strength;
  $("strength").disabled = !shown.picked?.length;
  $("strength-value").value = `${shown.strength}%`;
  const held = same(shown, inFile(photo)), settled = held && (shown === EDITED || Boolean(photo.choice));
  const offer = held ? "Keep this result" : shown.picked?.length ? "Use this version" : "Take the original";
  $("choose").textContent = saving ? "Saving…" : settled ? "In the file" : offer;
  $("choose").disabled = saving || settled;
  $("undo").disabled = saving || !photo.choice;
  const chosen = photo.choice && `${photo.card.verdict === "kept" ? "You kept" : "You chose"}: ${nameOf(photo, photo.choice)}`;
  $("standing").textContent = held ? (shown === EDITED ? "Edited by hand" : (chosen ?? "Not yet reviewed")) : "A preview: the file is unchanged";
}
