// The versions of a photo. One is {picked, strength, strokes}: a trajectory, how many per cent of it, and
// perhaps the strokes of the brush.

import * as toolbox from "./toolbox.js";
import { listed, parts, sentence } from "./words.js";

/** Stands for an output that somebody has edited, which no trajectory gives. */
export const EDITED = { picked: null, strength: 100 };

export const full = (picked, strokes = []) => ({ picked, strength: 100, strokes });
export const sameSteps = (a, b) => JSON.stringify(a) === JSON.stringify(b);
export const sameMake = (a, b) => sameSteps(a.picked, b.picked) && sameSteps(a.strokes ?? [], b.strokes ?? []);
export const same = (a, b) => Boolean(a && b) && a.strength === b.strength && sameMake(a, b);

/** What the output holds, or is planned to; null if it was deleted. */
export function inFile(photo) {
  return photo.state === "missing" ? null : photo.state === "edited" ? EDITED : (photo.choice ?? full(photo.trajectory));
}

/** What the steps do, as in "Fixes noise and darkness, 4× larger". A tool that is not known goes by its name. */
export function effect({ picked, strokes }) {
  const scale = toolbox.scaleOf(picked), others = picked.filter((step) => toolbox.scaleOf([step]) === 1);
  const faults = new Set(others.map((step) => toolbox.degradationOf(step)?.label).filter(Boolean));
  const unknown = others.filter((step) => !toolbox.toolOf(step)).map((step) => parts(step).tool);
  const phrases = [faults.size && `fixes ${listed([...faults])}`, ...unknown, scale > 1 && `${scale}× larger`];
  return sentence([...phrases, strokes?.length && "with your brush"].filter(Boolean).join(", "));
}

/** How it differs from an earlier version with the same effect. */
function manner(version, first) {
  const tools = ({ picked }) => picked.map((step) => parts(step).tool);
  const amount = ({ picked }) => picked.map(parts).reduce((sum, { strength, percent }) => sum + (strength ?? 1) * percent, 0);
  if (!sameSteps(tools(version).sort(), tools(first).sort())) return "another way";
  return amount(version) < amount(first) ? "gentler" : amount(version) > amount(first) ? "stronger" : "in another order";
}

/** What SEAR has come up with, and the original. Each has its key, its `title`, and perhaps a `role`. */
function named(photo) {
  const versions = [], add = (version, role) => {
    if (!version.picked.length || versions.some((other) => same(other, version))) return;
    const kin = versions.filter((other) => effect(other) === effect(version));
    const title = effect(version) + (kin.length ? `, ${manner(version, kin[0])}` : "");
    const twins = kin.filter((other) => other.title.startsWith(title)).length;
    versions.push({ ...version, role, title: twins ? `${title} (${twins + 1})` : title });
  };
  add(full(photo.trajectory), "SEAR’s result");
  add(full(photo.suggested), "Suggestion");
  for (const { steps } of photo.finalists) add(full(steps));
  for (const { steps, strokes } of photo.found) add({ ...full(steps, strokes), isNew: true });
  const keyed = versions.map((version, index) => ({ ...version, key: index < 9 ? `${index + 1}` : "" }));
  return [...keyed, { ...full([]), key: "0", title: "Original" }];
}

/** Those, with whatever else the output holds or is about to, and the one that the user is putting together. */
export function offered(photo, draft) {
  const versions = named(photo), held = inFile(photo);
  for (const version of [held, photo.saving?.version, draft]) {
    if (!version || versions.some((other) => same(other, version))) continue;
    const names = version === EDITED ? { title: "Edited by hand" } : { title: effect(version), role: "Your version" };
    versions[version === held ? "unshift" : "push"]({ ...version, key: "", ...names });
  }
  return versions;
}

/** `trajectory` is the one whose steps are listed, of which the version may be the start. */
export function nameOf(photo, version, trajectory = []) {
  const { picked, strength } = version;
  if (!picked) return "Edited by hand";
  const known = named(photo).find((other) => sameMake(other, version));
  const own = picked.length < trajectory.length ? `After ${parts(picked.at(-1) ?? "").tool}` : "Your version";
  return (known?.role ?? known?.title ?? own) + (strength < 100 ? ` at ${strength}%` : "");
}
