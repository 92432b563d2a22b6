// The controls that make a new version: its single steps, and telling SEAR what is wrong.

import { $, element, toast } from "./dom.js";
import * as toolbox from "./toolbox.js";
import * as words from "./words.js";

let listed = [], drawn = "", on = {};

/** `stop(steps)` shows the start of the trajectory, `edit(steps, slowly)` another one, and `search(faults)` finds one. */
export function listen(listeners) {
  on = listeners;
}

/** Fill the menu of tools and the list of faults. */
function offer() {
  const option = ({ name, summary }) => element("option", { value: name }, summary ? `${name}: ${summary}` : name);
  $("add-step").replaceChildren(
    element("option", { value: "" }, "Add a step…"),
    ...toolbox.degradations.map(({ label, tools }) => element("optgroup", { label: words.sentence(label) }, ...tools.map(option))),
  );
  $("faults").replaceChildren(
    ...toolbox.degradations.map(({ name, label, looks }) =>
      element("button", { name, title: words.sentence(looks), onclick: () => on.search([name]) }, words.sentence(label)),
    ),
  );
}

export function markSearching(searching) {
  $("searching").hidden = !searching;
  $("wrong").inert = searching;
}

/** The rows stay while only their amounts change, so that a slider can be dragged. `shown` of them are in sight. */
export function listSteps(trajectory, shown) {
  const rows = JSON.stringify(trajectory.map((step) => [words.parts(step).whole, toolbox.toolOf(step)]));
  if (rows !== drawn) $("steps").replaceChildren(...trajectory.map(row));
  [listed, drawn] = [trajectory, rows];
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
  const name = [words.sentence(toolbox.degradationOf(step)?.label ?? ""), element("small", {}, words.step(whole))];
  return element(
    "li",
    {},
    element("button", { className: "quiet name", title, onclick: () => on.stop(listed.slice(0, index + 1)) }, ...name),
    element("input", { type: "range", min: 5, max: 100, step: 5, ariaLabel: `Amount of ${tool}`, oninput: weaken }),
    element("output"),
    element("button", { className: "quiet", ariaLabel: `Remove ${tool}`, onclick: () => on.edit(listed.toSpliced(index, 1)) }, "✕"),
  );
}

/** An enlarger takes the place of another, since their factors would multiply. */
function add(step) {
  const rivals = toolbox.scaleOf([step]) > 1 ? listed.filter((other) => toolbox.scaleOf([other]) > 1) : [];
  const both = toolbox.scaleOf([...rivals, step]);
  if (rivals.length) toast(`${step} replaces ${words.steps(rivals)}: together they would make the photo ${both} times as wide.`);
  on.edit(toolbox.inserted(listed.filter((other) => !rivals.includes(other)), step));
}

$("add-step").onchange = ({ target }) => {
  const step = target.value;
  target.value = "";
  target.blur();
  if (step) add(step);
};
$("search").onclick = () => on.search([]);
addEventListener("tools", offer);
