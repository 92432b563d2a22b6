// The versions of a photo. One is {picked, strength}: a trajectory, and how many per cent of it.

import { parts } from "./words.js";

/** Stands for an output that somebody has edited, which no trajectory gives. */
export const EDITED = { picked: null, strength: 100 };

export const full = (picked) => ({ picked, strength: 100 });
export const sameSteps = (a, b) => JSON.stringify(a) === JSON.stringify(b);
export const same = (a, b) => Boolean(a && b) && sameSteps(a.picked, b.picked) && a.strength === b.strength;

/** What the output holds, or is planned to; null if it was deleted. */
export function inFile(photo) {
  return photo.state === "missing" ? null : photo.state === "edited" ? EDITED : (photo.choice ?? full(photo.trajectory));
}

/** What SEAR has come up with, and the original, each with its key. */
function named(photo) {
  const versions = [], add = (picked, name, gain) => {
    if (picked.length && !versions.some((other) => sameSteps(other.picked, picked))) versions.push({ ...full(picked), name, gain });
  };
  const gainOf = (steps) => [...photo.finalists, ...photo.tried].find((each) => sameSteps(each.steps, steps))?.gain;
  add(photo.trajectory, "SEAR’s result", gainOf(photo.trajectory));
  add(photo.suggested, "Suggestion", gainOf(photo.suggested));
  photo.finalists.forEach(({ steps, gain }) => add(steps, `Finalist ${versions.length + 1}`, gain));
  photo.found.forEach(({ steps, gain }, index) => add(steps, `New find ${index + 1}`, gain));
  const keyed = versions.map((version, index) => ({ ...version, key: index < 9 ? `${index + 1}` : "" }));
  return [...keyed, { ...full([]), key: "0", name: "Original" }];
}

/** Those, with whatever else the output holds or is about to, and the steps that the user is putting together. */
export function offered(photo, draft) {
  const versions = named(photo), held = inFile(photo);
  for (const version of [held, photo.saving?.version, draft && full(draft)]) {
    if (!version || versions.some((other) => same(other, version))) continue;
    const name = version === EDITED ? "Edited by hand" : version === held ? "Your version" : "Your steps";
    versions[version === held ? "unshift" : "push"]({ ...version, key: "", name });
  }
  return versions;
}

/** `trajectory` is the one whose steps are listed, of which the version may be the start. */
export function nameOf(photo, { picked, strength }, trajectory = []) {
  if (!picked) return "Edited by hand";
  const known = named(photo).find((version) => sameSteps(version.picked, picked))?.name;
  const other = picked.length < trajectory.length ? `After ${parts(picked.at(-1) ?? "").tool}` : "Your steps";
  return (known ?? other) + (strength < 100 ? ` at ${strength}%` : "");
}
