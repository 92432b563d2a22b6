// How things are called on the page. The names of degradations and tools come from the server.

export const ROUTES = { search: "By search", memory: "From memory", none: "No search" };
export const STATUSES = {
  waiting: "Not yet reviewed", suggestion: "With a suggestion", restored: "Restored", unchanged: "Left alone",
  planned: "Planned", kept: "Kept", other: "Another version", rejected: "Rejected", edited: "Edited by hand",
  missing: "Output deleted", unsaved: "Not saved", failed: "Failed",
};

export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const decibels = (gain) => (gain == null ? "" : `${gain < 0 ? "−" : "+"}${Math.abs(gain).toFixed(2)} dB`);
export const counted = (number, noun) => `${number.toLocaleString()} ${noun}${number === 1 ? "" : "s"}`;
export const listed = (items) => new Intl.ListFormat("en-GB").format(items);
export const progress = (share) => (share ? ` ${Math.round(100 * share)}%` : "");

/** The parts of NAME[:STRENGTH][@BLEND]. `whole` is the step without its blend. */
export function parts(step) {
  const [, whole, tool, strength, blend = 1] = step.match(/^(([^:@]*)(?::([^@]*))?)(?:@(.*))?$/s);
  return { whole, tool, strength, percent: Math.round(100 * blend) };
}

export function step(text) {
  const { tool, strength, percent } = parts(text);
  return tool + (strength ? ` ×${strength}` : "") + (percent < 100 ? ` at ${percent}%` : "");
}

export const steps = (trajectory) => trajectory.map(step).join(" → ");
