// The installed degradations, in the order of treatment, each with its tools. They come seconds after the page.

import * as api from "./api.js";
import { parts } from "./words.js";

export let degradations = [];

/** The window hears "tools" when they have come. */
export async function load() {
  ({ degradations } = await api.get("tools"));
  dispatchEvent(new Event("tools"));
}

const place = (step) => degradations.findIndex(({ tools }) => tools.some(({ name }) => name === parts(step).tool));
export const degradationOf = (step) => degradations[place(step)];
export const toolOf = (step) => degradationOf(step)?.tools.find(({ name }) => name === parts(step).tool);
export const hasRegion = (step) => Boolean(degradationOf(step)?.region);
export const scaleOf = (steps) => steps.reduce((scale, step) => scale * (toolOf(step)?.scale ?? 1), 1);

/** The trajectory with one more step, where a search would put it. */
export function inserted(trajectory, step) {
  const later = trajectory.findIndex((other) => place(other) > place(step));
  return trajectory.toSpliced(later < 0 ? trajectory.length : later, 0, step);
}
