// The controls that make a new version: its single steps, and telling SEAR what is wrong.

import { $, element } from "./dom.js";
import * as toolbox from "./toolbox.js";
import * as words from "./words.js";

let listed = [], told = [], on = {};

/** `stop(steps)` shows the start of the trajectory, `edit(steps, slowly)` another one, and `search(faults)` finds one. */
export function listen(listeners) {
  on = listeners;
}

/** Fill the menu of tools and the list of faults. */
export function offer() {
  const option = ({ name, summary }) => element("option", { value: name }, summary ? `${name}: ${summary}` : name);
  $("add-step").replaceChildren(
    element("option", { value: "" }, "Add a step…"),
    ...toolbox.degradations.map(({ label, tools }) => element("optgroup", { label: words.sentence(label) }, ...tools.map(option))),
  );
  $("faults").replaceChildren(
    ...toolbox.degradations.map(({ name, label, looks }) => {
      const onclick = () => tell(told.includes(name) ? told.filter((other) => other !== name) : [...told, name]);
      return element("button", { name, title: words.sentence(looks), onclick }, words.sentence(label));
    }),
  );
  listed = null;
}

function tell(faults) {
  markTold(faults);
  if (faults.length) on.search(faults);
}

export function markTold(faults) {
  told = faults;
  for (const button of $("faults").children) button.ariaPressed = told.includes(button.name);
}

export function markSearching(searching) {
  $("searching").hidden = !searching;
  for (const button of $("wrong").querySelectorAll("button")) button.ariaDisabled = searching;
  $("wrong").inert = searching;
}

/** The rows stay while only their amounts change, so that a slider can be dragged. `shown` of them are in sight. */
export function listSteps(trajectory, shown) {
  const wholes = (steps) => String(steps?.map((step) => words.parts(step).whole));
  if (wholes(trajectory) !== wholes(listed)) $("steps").replaceChildren(...trajectory.map(row));
  listed = trajectory;
  trajectory.forEach((step, index) => {
    const made = $("steps").children[index], { percent } = words.parts(step);
    made.querySelector("input").value = percent;
    made.querySelector("output").value = `${percent}%`;
    made.classList.toggle("later", index >= shown);
  });
}

function row(step, index) {
  const { whole, tool } = words.parts(step), summary = toolbox.toolOf(step)?.summary;
  const weaken = ({ target }) => on.edit(listed.with(index, target.value < 100 ? `${whole}@${target.value / 100}` : whole), true);
  const title = `Show the photo after this step${summary ? ` (${summary})` : ""}`;
  return element(
    "li",
    {},
    element("button", { className: "quiet name", title, onclick: () => on.stop(listed.slice(0, index + 1)) }, words.step(whole)),
    element("input", { type: "range", min: 5, max: 100, step: 5, ariaLabel: `Amount of ${tool}`, oninput: weaken }),
    element("output"),
    element("button", { className: "quiet", ariaLabel: `Remove ${tool}`, onclick: () => on.edit(listed.toSpliced(index, 1)) }, "✕"),
  );
}

$("add-step").onchange = ({ target }) => {
  const step = target.value;
  target.value = "";
  target.blur();
  if (step) on.edit(toolbox.inserted(listed ?? [], step));
};
$("search").onclick = () => (markTold([]), on.search([]));
