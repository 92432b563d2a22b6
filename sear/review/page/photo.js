// One photo: which version is shown, making new ones, and saving or undoing a choice.

import * as api from "./api.js";
import * as brush from "./brush.js";
import * as changes from "./changes.js";
import { $, ask, complain, pause, toast } from "./dom.js";
import * as filters from "./filters.js";
import * as gallery from "./gallery.js";
import * as glimpses from "./glimpses.js";
import * as mask from "./mask.js";
import * as panel from "./panel.js";
import * as preview from "./preview.js";
import * as toolbox from "./toolbox.js";
import * as treatment from "./treatment.js";
import { EDITED, full, inFile, nameOf, offered, same, sameSteps } from "./versions.js";
import * as viewer from "./viewer.js";

const LINGERING = 800; // ms on a photo, after which its versions get their small pictures
let photo = null; // null while one is being opened
let shown, listed, draft; // versions: the one in sight, the one whose steps are listed, and the user's own
let opening = new AbortController();
let requests = 0, underway = 0; // that change a photo: so far, and now. An account from before one is out of date.
const searching = new Set(); // ids

const isOpen = (id) => photo?.card.id === id;
const taskOf = (step) => toolbox.degradationOf(step)?.name;
const standing = () => photo.saving?.version ?? inFile(photo) ?? full(photo.trajectory);

export async function open(id) {
  close();
  const { signal } = (opening = new AbortController());
  viewer.reset();
  preview.status({ busy: "Loading…" });
  try {
    const details = await api.get(`photos/${id}`, signal);
    draft = JSON.parse(sessionStorage.getItem(`draft ${id}`));
    adopt(details);
    if (!photo.card.picture) return preview.status({ problem: photo.error });
    const suggesting = filters.wanted("status") === "suggestion" && photo.suggested.length && !photo.card.verdict;
    pick(suggesting && !photo.saving ? full(photo.suggested) : standing());
    if (photo.input_problem) return;
    await viewer.show("before", await api.picture(id, "input", signal), signal);
    await pause(LINGERING);
    await glimpses.supply(id, signal);
  } catch (error) {
    if (signal.aborted) return;
    if (photo && error.kind !== "Offline") complain(error);
    else fail(error);
  }
}

export function close() {
  opening.abort();
  brush.toggle(false);
  preview.stop();
  mask.follow();
  glimpses.forget();
  photo = null;
  $("panel").inert = true;
}

/** Nothing of another photo, or of this one as it may no longer be, stays beside the error. */
export function fail(error) {
  close();
  viewer.reset();
  $("name").textContent = $("name").title = "";
  $("photo").classList.add("failed");
  preview.status({ problem: error.message });
}

/** Catch up with a save that has ended, a batch, or an editor. A preview stays in sight. */
export async function refresh() {
  if (!photo || underway) return;
  const { id } = photo.card, asked = requests;
  const details = await api.get(`photos/${id}`).catch((error) => isOpen(id) && fail(error));
  if (!details || !isOpen(id) || asked !== requests || JSON.stringify(details) === JSON.stringify(photo)) return;
  const was = photo;
  if (["input", "input_problem"].some((key) => details[key] !== was[key]) || !was.card.picture) return open(id);
  const following = same(shown, standing());
  adopt(details);
  if (following && (was.revision !== photo.revision || !same(shown, standing()))) pick(standing());
}

/** What the server is busy with. */
export function progress({ saving, rendering }) {
  if (!photo?.card.picture) return;
  preview.progress(rendering[photo.card.id]);
  if (photo.saving && saving[photo.card.id]) {
    photo.saving = saving[photo.card.id];
    panel.mark(photo, shown);
  }
}

function adopt(details) {
  const fresh = !photo;
  photo = details;
  gallery.update(photo.card, photo.saving);
  $("name").textContent = $("name").title = photo.card.name;
  $("photo").classList.remove("failed");
  $("panel").inert = false;
  panel.describe(photo, pick);
  if (!photo.card.picture) return;
  panel.listVersions(photo, draft, pick);
  treatment.markSearching(searching.has(photo.card.id));
  if (!fresh) panel.mark(photo, shown);
}

function pick({ picked, strength, strokes }, slowly) {
  listed = full(picked ?? [], strokes);
  show(picked ? { ...listed, strength: picked.length ? strength : 100 } : EDITED, slowly);
}

function show(version, slowly) {
  const retouched = brush.isOn() && sameSteps([shown.picked, shown.strength], [version.picked, version.strength]);
  shown = version;
  const written = photo.state !== "planned" && same(version, inFile(photo));
  const what = written ? "output" : version.picked.length ? version : "input";
  viewer.markUnchanged(sameSteps(version.picked, []));
  markShown();
  preview.show(photo.card.id, what, nameOf(photo, version, listed.picked), slowly, retouched);
}

function markShown() {
  panel.mark(photo, shown);
  treatment.listSteps(listed.picked, shown.picked?.length ?? 0);
  brush.markUndoable(listed.strokes.length);
  if (!shown.picked?.some(toolbox.hasRegion)) brush.toggle(false);
  mask.follow(photo.card.id, shown);
}

/** With the strokes that these steps can use. Until the tools are known, that is all of them. */
function made(picked, strokes) {
  const isUsed = ({ task }) => picked.some((step) => (taskOf(step) ?? task) === task);
  return full(picked, strokes.filter(isUsed));
}

/** The start of the listed steps. */
const stop = (picked) => show({ ...made(picked, listed.strokes), strength: shown.strength });

/** The draft outlasts a reload, a restart and a look at other photos, since painting takes a while. */
function edit(steps, slowly, strokes = listed.strokes) {
  draft = made(steps, strokes);
  panel.listVersions(photo, draft, pick);
  pick({ ...draft, strength: shown.strength }, slowly);
  sessionStorage.setItem(`draft ${photo.card.id}`, JSON.stringify(draft));
}

/** Show the listed steps, with one that treats the degradation. */
function need(task) {
  const { tools } = toolbox.degradations.find(({ name }) => name === task);
  if (!listed.picked.some((step) => taskOf(step) === task)) edit(toolbox.inserted(listed.picked, tools[0].name));
  else if (!sameSteps(shown.picked, listed.picked)) stop(listed.picked);
}

/** Faults are treated on top of the listed steps. */
async function search(faults) {
  const { id } = photo.card, before = shown, present = { ...listed, strength: shown.strength };
  searching.add(id);
  treatment.markSearching(true);
  try {
    const { best, said, photo: { card, found } } = await api.post(`photos/${id}/search`, { assume: faults, ...present });
    toast(...said, ...(isOpen(id) ? [] : [`The search for ${card.name} has ended.`]));
    if (!isOpen(id)) return;
    adopt({ ...photo, found });
    if (best.length && same(shown, before)) pick(full(best, found[0].strokes));
  } catch (error) {
    complain(error);
  } finally {
    searching.delete(id);
    if (isOpen(id)) treatment.markSearching(false);
  }
}

/** The user may turn to another photo meanwhile; the change goes on. */
async function change(action, version) {
  const { card: { id }, revision, state } = photo, was = photo;
  const over_edit = state === "edited" && (action === "choose" || (action === "undo" && photo.undo_writes));
  if (over_edit && !(await ask($("confirm")))) return;
  const before = shown;
  requests++, underway++;
  if (isOpen(id)) adopt({ ...photo, saving: { version } });
  try {
    const answer = await api.post(`photos/${id}/${action}`, { ...version, revision, over_edit, background: true });
    toast(...answer.said);
    if (!isOpen(id)) return gallery.update(answer.photo.card, answer.photo.saving);
    adopt(answer.photo);
    if (same(shown, before) && action !== "cancel" && !same(shown, standing())) pick(standing());
  } catch (error) {
    complain(error);
    if (!isOpen(id)) gallery.update(was.card, was.saving);
    else if (error.kind === "Outdated") open(id);
    else adopt(was);
  } finally {
    requests++, underway--;
    dispatchEvent(new Event("started"));
  }
}

function choose() {
  if (same(shown, inFile(photo))) change("keep");
  else change("choose", shown);
}

/** Show a version and save it, in one go. */
function take(picked) {
  if (photo.saving) return;
  pick(full(picked));
  $("choose").click();
}

function setStrength(strength) {
  const wanted = Math.max(Number($("strength").min), Math.min(100, strength));
  if (shown.picked?.length && wanted !== shown.strength) show({ ...shown, strength: wanted }, true);
}

export function onKey({ key, shiftKey, repeat }) {
  if (!photo?.card.picture) return false;
  const version = offered(photo).find((each) => each.key === key), once = (action) => () => repeat || action();
  const nextStep = () => listed.picked.slice(0, (shown.picked.length % listed.picked.length) + 1);
  const [x, y] = { ArrowLeft: [80, 0], ArrowRight: [-80, 0], ArrowUp: [0, 80], ArrowDown: [0, -80] }[key] ?? [];
  const action = version ? () => pick(version) : shiftKey && x !== undefined ? () => viewer.pan(x, y) : {
    s: () => listed.picked.length && stop(nextStep()),
    ",": () => setStrength(shown.strength - 10),
    ".": () => setStrength(shown.strength + 10),
    k: once(() => $("choose").click()),
    a: once(() => (photo.suggested.length ? take(photo.suggested) : toast("SEAR has no suggestion for this photo."))),
    x: once(() => take([])),
    u: once(() => $("undo").click()),
    r: once(() => searching.has(photo.card.id) || $("search").click()),
    d: changes.toggle,
    j: changes.jump,
    m: mask.toggle,
    p: once(brush.toggle),
    e: once(brush.erase),
    "[": () => (brush.isOn() ? brush.resize(0.8) : viewer.divideBy(-0.05)),
    "]": () => (brush.isOn() ? brush.resize(1.25) : viewer.divideBy(0.05)),
    b: viewer.flip,
    z: viewer.toggleZoom,
    "+": () => viewer.zoomBy(1.25),
    "=": () => viewer.zoomBy(1.25),
    "-": () => viewer.zoomBy(0.8),
  }[key.toLowerCase()];
  action?.();
  return Boolean(action);
}

treatment.listen({ edit, search, stop });
brush.listen({
  need,
  add: (stroke) => edit(listed.picked, true, [...listed.strokes, stroke]),
  drop: () => edit(listed.picked, true, listed.strokes.slice(0, -1)),
});
addEventListener("tools", () => {
  if (!photo?.card.picture) return;
  adopt(photo);
  markShown();
  preview.rename(nameOf(photo, shown, listed.picked));
});
$("strength").oninput = ({ target }) => setStrength(Number(target.value));
$("choose").onclick = choose;
$("accept").onclick = () => take(photo.suggested);
$("undo").onclick = () => change(photo.saving ? "cancel" : "undo");
