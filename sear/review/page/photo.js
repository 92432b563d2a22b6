// One photo: which version is shown, fetching its picture, and saving or undoing a choice.

import * as api from "./api.js";
import { $, ask, toast } from "./dom.js";
import * as gallery from "./gallery.js";
import * as panel from "./panel.js";
import { EDITED, full, inFile, nameOf, offered, same } from "./versions.js";
import * as viewer from "./viewer.js";

const SETTLING = 250; // ms for which a moving strength slider asks for no picture
let photo = null; // null while one is being opened
let shown, trajectory; // the version in sight, and the trajectory whose steps are listed
let opening = new AbortController(), fetching = new AbortController();
const saving = new Set(); // ids

export async function open(id) {
  close();
  const { signal } = (opening = new AbortController());
  viewer.reset();
  status({ busy: "Loading…" });
  try {
    adopt(await api.details(id, signal));
    if (!photo.card.picture) return status({ problem: photo.error });
    if (!photo.input_problem) await viewer.show("before", await api.picture(id, "input", signal), signal);
  } catch (error) {
    if (signal.aborted) return;
    if (photo) toast(error.message);
    else status({ problem: error.message });
  }
}

export function close() {
  opening.abort();
  fetching.abort();
  photo = null;
  $("panel").inert = true;
}

function adopt(details) {
  photo = details;
  gallery.update(photo.card);
  $("name").textContent = $("name").title = photo.card.name;
  $("panel").inert = false;
  panel.describe(photo, pick);
  if (!photo.card.picture) return;
  const held = inFile(photo) ?? full(photo.trajectory);
  pick(held.picked, held.strength);
}

function pick(picked, strength = 100) {
  trajectory = picked ?? [];
  panel.listSteps(trajectory, (steps) => show({ picked: steps, strength: shown.strength }));
  show(picked ? { picked, strength } : EDITED);
}

async function show(version, delay = 0) {
  shown = version;
  panel.mark(photo, shown, saving.has(photo.card.id));
  fetching.abort();
  const { signal } = (fetching = new AbortController()), { id } = photo.card, name = nameOf(photo, version);
  const what = same(version, inFile(photo)) ? "output" : version.picked.length ? version : "input";
  status({ busy: what === version ? `Rendering ${name}…` : "Loading…" });
  try {
    if (delay) await new Promise((resolve) => setTimeout(resolve, delay));
    await viewer.show("after", await api.picture(id, what, signal), signal);
    $("after-label").textContent = name;
    status({});
  } catch (error) {
    if (signal.aborted) return;
    viewer.show("after", null); // The last picture must not pass for this one.
    $("after-label").textContent = "Not available";
    status({ problem: error.message });
  }
}

function status({ busy = "", problem = "" }) {
  Object.assign($("busy"), { textContent: busy, hidden: !busy });
  Object.assign($("problem"), { textContent: problem, hidden: !problem });
  $("stage").classList.toggle("busy", Boolean(busy));
  $("stage").ariaBusy = Boolean(busy);
}

/** The user may turn to another photo meanwhile; the change goes on. */
async function change(action, body) {
  const { card: { id }, revision, state } = photo, isOpen = () => photo?.card.id === id;
  if (state === "edited" && !(await ask($("confirm")))) return;
  saving.add(id);
  if (isOpen()) panel.mark(photo, shown, true);
  try {
    const answer = await api.change(id, action, { ...body, revision, over_edit: state === "edited" });
    saving.delete(id);
    toast(answer.said.join("\n"));
    gallery.update(answer.photo.card);
    if (isOpen()) adopt(answer.photo);
    else if (!$("gallery").hidden) gallery.returnTo(null);
  } catch (error) {
    saving.delete(id);
    toast(error.message);
    if (isOpen() && error.kind === "Outdated") open(id);
    else if (isOpen()) panel.mark(photo, shown, false);
  }
}

function setStrength(strength) {
  const wanted = Math.max(Number($("strength").min), Math.min(100, strength));
  if (shown.picked?.length && wanted !== shown.strength) show({ picked: shown.picked, strength: wanted }, SETTLING);
}

export function onKey({ key, shiftKey, repeat }) {
  if (!photo?.card.picture) return false;
  const version = offered(photo).find((each) => each.key === key);
  const nextStep = () => trajectory.slice(0, (shown.picked.length % trajectory.length) + 1);
  const [x, y] = { ArrowLeft: [80, 0], ArrowRight: [-80, 0], ArrowUp: [0, 80], ArrowDown: [0, -80] }[key] ?? [];
  const action = version ? () => pick(version.picked) : shiftKey && x !== undefined ? () => viewer.pan(x, y) : {
    s: () => trajectory.length && show({ picked: nextStep(), strength: shown.strength }),
    ",": () => setStrength(shown.strength - 10),
    ".": () => setStrength(shown.strength + 10),
    k: () => repeat || $("choose").click(),
    u: () => repeat || $("undo").click(),
    "[": () => viewer.divideBy(-0.05),
    "]": () => viewer.divideBy(0.05),
    b: viewer.flip,
    z: viewer.toggleZoom,
    "+": () => viewer.zoomBy(1.25),
    "=": () => viewer.zoomBy(1.25),
    "-": () => viewer.zoomBy(0.8),
  }[key.toLowerCase()];
  action?.();
  return Boolean(action);
}

$("strength").oninput = ({ target }) => setStrength(Number(target.value));
$("choose").onclick = () => photo && change("choose", shown);
$("undo").onclick = () => photo && change("undo", {});
