// The installed degradations, in the order of treatment, each with its tools.

import * as api from "./api.js";
import { parts } from "./words.js";

export let degradations = [];

export async function load() {
  ({ degradations } = await api.get("tools"));
}

const place = (step) => degradations.findIndex(({ tools }) => tools.some(({ name }) => name === parts(step).tool));
export const toolOf = (step) => degradations[place(step)]?.tools.find(({ name }) => name === parts(step).tool);
export const hasRegion = (step) => Boolean(degradations[place(step)]?.region);

/** The trajectory with one more step, where a search would put it. */
export function inserted(trajectory, step) {
  const later = trajectory.findIndex((other) => place(other) > place(step));
  return trajectory.toSpliced(later < 0 ? trajectory.length : later, 0, step);
}
