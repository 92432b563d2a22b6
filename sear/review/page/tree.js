// The search tree: the prefixes of every trajectory that was scored, the best branch first.

import { element } from "./dom.js";
import { sameSteps } from "./versions.js";
import * as words from "./words.js";

/** `button(picked, ...content)` makes the control that shows a node's picture. */
export function tree(photo, button) {
  const root = { children: new Map() };
  for (const { steps, gain } of photo.tried) {
    let node = root;
    steps.forEach((step, depth) => {
      if (!node.children.has(step)) {
        node.children.set(step, { steps: steps.slice(0, depth + 1), best: -1e9, children: new Map() });
      }
      node = node.children.get(step);
      node.best = Math.max(node.best, gain ?? -1e9);
    });
    node.gain = gain;
  }

  function branches({ children }) {
    const items = [...children.values()].sort((a, b) => b.best - a.best).map((node) => {
      const winning = sameSteps(node.steps, photo.trajectory.slice(0, node.steps.length));
      const name = element("span", { className: "what" }, words.step(node.steps.at(-1)));
      const gain = element("span", { className: "gain" }, words.decibels(node.gain));
      return element("li", { className: winning ? "winning" : "" }, button(node.steps, name, gain), branches(node));
    });
    return items.length ? element("ul", {}, ...items) : "";
  }

  return branches(root);
}
