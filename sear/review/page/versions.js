// The versions of a photo. One is {picked, strength}: a trajectory, and how many per cent of it.

/** Stands for an output that somebody has edited, which no trajectory gives. */
export const EDITED = { picked: null, strength: 100 };

export const full = (picked) => ({ picked, strength: 100 });
export const sameSteps = (a, b) => JSON.stringify(a) === JSON.stringify(b);
export const same = (a, b) => Boolean(a && b) && sameSteps(a.picked, b.picked) && a.strength === b.strength;

/** What the output holds; null if there is none. */
export function inFile(photo) {
  return { intact: photo.choice ?? full(photo.trajectory), edited: EDITED }[photo.state] ?? null;
}

/** The finalists and the original, each with its key, and whatever else the output holds. */
export function offered(photo) {
  const versions = photo.finalists.map(({ steps, gain }, index) => {
    const name = sameSteps(steps, photo.trajectory) ? "SEAR’s result" : `Finalist ${index + 1}`;
    return { picked: steps, gain, key: `${index + 1}`, name };
  });
  versions.push({ picked: [], key: "0", name: "Original" });
  const held = inFile(photo);
  if (held && !versions.some(({ picked }) => sameSteps(picked, held.picked))) {
    versions.unshift({ picked: held.picked, key: "", name: held === EDITED ? "Edited by hand" : "Your version" });
  }
  return versions;
}

export function nameOf(photo, { picked, strength }) {
  const known = offered(photo).find((version) => sameSteps(version.picked, picked));
  return (known?.name ?? `After ${picked.at(-1).split(/[:@]/)[0]}`) + (strength < 100 ? ` at ${strength}%` : "");
}
