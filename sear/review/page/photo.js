// One photo: which version is shown, making new ones, and saving or undoing a choice.

import * as api from "./api.js";
import * as changes from "./changes.js";
import { $, ask, complain, pause, toast } from "./dom.js";
import * as filters from "./filters.js";
import * as gallery from "./gallery.js";
import * as mask from "./mask.js";
import * as panel from "./panel.js";
import * as preview from "./preview.js";
import * as treatment from "./treatment.js";
import { EDITED, full, inFile, nameOf, offered, same, sameSteps } from "./versions.js";
import * as viewer from "./viewer.js";

const LINGERING = 800; // ms on a photo, after which the server gets it ready for previews
let photo = null; // null while one is being opened
let shown, trajectory, draft; // the version in sight, the trajectory whose steps are listed, and the user's own
let opening = new AbortController();
let requests = 0, underway = 0; // that change a photo: so far, and now. An account from before one is out of date.
const searching = new Set(); // ids

const isOpen = (id) => photo?.card.id === id;
const standing = () => photo.saving?.version ?? inFile(photo) ?? full(photo.trajectory);

export async function open(id) {
  close();
  const { signal } = (opening = new AbortController());
  viewer.reset();
  preview.status({ busy: "Loading…" });
  try {
    const details = await api.get(`photos/${id}`, signal);
    draft = null;
    adopt(details);
    if (!photo.card.picture) return preview.status({ problem: photo.error });
    treatment.markTold(photo.found[0]?.told ?? []);
    const suggesting = filters.wanted("status") === "suggestion" && photo.suggested.length && !photo.card.verdict;
    pick(suggesting && !photo.saving ? full(photo.suggested) : standing());
    if (photo.input_problem) return;
    await viewer.show("before", await api.picture(id, "input", signal), signal);
    await pause(LINGERING);
    await api.picture(id, "sketch", signal, full([])).catch(() => {});
  } catch (error) {
    if (signal.aborted) return;
    if (photo && error.kind !== "Offline") complain(error);
    else fail(error);
  }
}

export function close() {
  opening.abort();
  preview.stop();
  mask.follow();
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

function pick({ picked, strength }, slowly) {
  trajectory = picked ?? [];
  show(picked ? { picked, strength: picked.length ? strength : 100 } : EDITED, slowly);
}

function show(version, slowly) {
  shown = version;
  panel.mark(photo, shown);
  treatment.listSteps(trajectory, shown.picked?.length ?? 0);
  const written = photo.state !== "planned" && same(version, inFile(photo));
  const what = written ? "output" : version.picked.length ? version : "input";
  viewer.markUnchanged(sameSteps(version.picked, []));
  mask.follow(photo.card.id, version.picked);
  preview.show(photo.card.id, what, nameOf(photo, version, trajectory), slowly);
}

function edit(steps, slowly) {
  draft = steps;
  panel.listVersions(photo, draft, pick);
  pick({ picked: steps, strength: shown.strength }, slowly);
}

async function search(faults) {
  const { id } = photo.card, before = shown;
  searching.add(id);
  treatment.markSearching(true);
  try {
    const { best, said, photo: { card, found } } = await api.post(`photos/${id}/search`, { assume: faults });
    toast(...said, ...(isOpen(id) ? [] : [`The search for ${card.name} has ended.`]));
    if (!isOpen(id)) return;
    adopt({ ...photo, found });
    if (best.length && same(shown, before)) pick(full(best));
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
  if (shown.picked?.length && wanted !== shown.strength) show({ picked: shown.picked, strength: wanted }, true);
}

export function onKey({ key, shiftKey, repeat }) {
  if (!photo?.card.picture) return false;
  const version = offered(photo).find((each) => each.key === key), once = (action) => () => repeat || action();
  const nextStep = () => trajectory.slice(0, (shown.picked.length % trajectory.length) + 1);
  const [x, y] = { ArrowLeft: [80, 0], ArrowRight: [-80, 0], ArrowUp: [0, 80], ArrowDown: [0, -80] }[key] ?? [];
  const action = version ? () => pick(version) : shiftKey && x !== undefined ? () => viewer.pan(x, y) : {
    s: () => trajectory.length && show({ picked: nextStep(), strength: shown.strength }),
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

treatment.listen({ edit, search, stop: (picked) => show({ picked, strength: shown.strength }) });
$("strength").oninput = ({ target }) => setStrength(Number(target.value));
$("choose").onclick = choose;
$("accept").onclick = () => take(photo.suggested);
$("undo").onclick = () => change(photo.saving ? "cancel" : "undo");
