// Where the version that is shown differs from the original: as an overlay, and as places to jump to.

import { $, element, toast } from "./dom.js";
import * as viewer from "./viewer.js";

const COMPARED = 3000, SKETCH_COMPARED = 200, MAP = 1000, PLACES_A_SIDE = 24; // long sides
const UNSEEN = 3, PLAIN = 20; // differences, of 255: what saving alone makes, and the least that is marked in full
const TINT = [255, 0, 170];
let map, visited = [];

function samples(picture, width, height) {
  const context = element("canvas", { width, height }).getContext("2d", { willReadFrequently: true });
  context.imageSmoothingQuality = "high";
  context.drawImage(picture, 0, 0, width, height);
  return context.getImageData(0, 0, width, height).data;
}

/** The mean of `at(index)` in square cells, of which about `side` span the long side. */
function pooled(width, height, at, side) {
  const cell = Math.ceil(Math.max(width, height) / side), across = Math.ceil(width / cell), down = Math.ceil(height / cell);
  const values = new Float32Array(across * down), counts = new Float32Array(values.length);
  for (let y = 0; y < height; y++) {
    for (let x = 0, row = Math.floor(y / cell) * across; x < width; x++) {
      values[row + Math.floor(x / cell)] += at(y * width + x);
      counts[row + Math.floor(x / cell)]++;
    }
  }
  return { across, down, values: values.map((sum, i) => sum / counts[i]) };
}

function measure() {
  const pair = viewer.pair();
  if (map || !pair) return map;
  const { before, after, sketchy } = pair, { naturalWidth, naturalHeight } = before;
  const factor = Math.min(1, (sketchy ? SKETCH_COMPARED : COMPARED) / Math.max(naturalWidth, naturalHeight));
  const [width, height] = [naturalWidth, naturalHeight].map((side) => Math.ceil(side * factor));
  const a = samples(before, width, height), b = samples(after, width, height), apart = (i) => Math.abs(a[i] - b[i]);
  return (map = pooled(width, height, (i) => Math.max(apart(4 * i), apart(4 * i + 1), apart(4 * i + 2)), MAP));
}

function draw() {
  const canvas = $("marks"), wanted = $("show-changes").ariaPressed === "true";
  canvas.hidden = !(wanted && measure());
  if (canvas.hidden) return;
  const { across, down, values } = map, image = new ImageData(across, down);
  const top = values.reduce((most, value) => Math.max(most, 0.7 * value), PLAIN);
  values.forEach((value, i) => image.data.set([...TINT, 160 * Math.min(1, (value - UNSEEN) / (top - UNSEEN))], 4 * i));
  Object.assign(canvas, { width: across, height: down }).getContext("2d").putImageData(image, 0, 0);
}

export function toggle() {
  $("show-changes").ariaPressed = $("show-changes").ariaPressed !== "true";
  draw();
}

/** To the place that changed most; and then to the next, away from those already seen. */
export function jump() {
  if (!measure()) return toast("There is nothing to compare with the original.");
  const { across, down, values } = pooled(map.across, map.down, (i) => map.values[i] ** 2, PLACES_A_SIDE);
  const places = [...values].map((value, i) => ({ value, x: i % across, y: Math.floor(i / across) }));
  const ranked = places.filter(({ value }) => value > 0).sort((a, b) => b.value - a.value);
  if (!ranked.length) return toast("This version does not differ from the original.");
  const fresh = ranked.find(({ x, y }) => visited.every((seen) => Math.hypot(seen.x - x, seen.y - y) > 4));
  visited = fresh ? [...visited, fresh] : [ranked[0]];
  viewer.jumpTo((visited.at(-1).x + 0.5) / across, (visited.at(-1).y + 0.5) / down);
}

viewer.on("picture", () => {
  [map, visited] = [undefined, []];
  draw();
});
$("show-changes").onclick = toggle;
$("jump").onclick = jump;
