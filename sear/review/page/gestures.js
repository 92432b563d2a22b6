// Mouse and fingers on the picture. A drag moves the divider, or pans a photo that overflows the stage.

import { $ } from "./dom.js";
import * as viewer from "./viewer.js";

const stage = $("stage");
const pointers = new Map();
let dividing = false;

function place({ clientX, clientY }) {
  const { left, top, width, height } = stage.getBoundingClientRect();
  return { x: clientX - left - width / 2, y: clientY - top - height / 2 };
}

const onControl = (event) => event.target.closest("#zoom, #problem");

stage.onpointerdown = (event) => {
  if (event.button || onControl(event)) return;
  event.preventDefault(); // The divider takes no focus, so the arrow keys still turn to the next photo.
  stage.setPointerCapture(event.pointerId);
  pointers.set(event.pointerId, place(event));
  dividing = pointers.size === 1 && (Boolean(event.target.closest("#divider")) || !viewer.overflows());
};

stage.onpointermove = (event) => {
  const from = pointers.get(event.pointerId), to = place(event);
  if (!from) return;
  pointers.set(event.pointerId, to);
  const other = [...pointers.values()].find((point) => point !== to);
  if (other) {
    const apart = (point) => Math.max(1, Math.hypot(point.x - other.x, point.y - other.y));
    viewer.zoomBy(apart(to) / apart(from), other.x, other.y);
  }
  if (dividing) viewer.divideUnder(to.x);
  else viewer.pan((to.x - from.x) / pointers.size, (to.y - from.y) / pointers.size);
};

stage.onpointerup = stage.onpointercancel = (event) => pointers.delete(event.pointerId);
stage.ondblclick = (event) => onControl(event) || viewer.toggleZoom(place(event).x, place(event).y);

stage.addEventListener(
  "wheel",
  (event) => {
    event.preventDefault();
    // A pinch on a trackpad comes as small turns with Ctrl held; some browsers count lines, not pixels.
    const turn = Math.max(-120, Math.min(120, event.deltaY * (event.deltaMode ? 30 : event.ctrlKey ? 5 : 1)));
    viewer.zoomBy(Math.exp(-turn / 500), place(event).x, place(event).y);
  },
  { passive: false },
);

$("zoom-fit").onclick = () => viewer.zoomToFit();
$("zoom-actual").onclick = () => viewer.zoomToActual();

$("divider").onkeydown = (event) => {
  const move = { ArrowLeft: -0.05, ArrowDown: -0.05, ArrowRight: 0.05, ArrowUp: 0.05, Home: -1, End: 1 }[event.key];
  if (!move || event.shiftKey) return;
  event.preventDefault();
  viewer.divideBy(move);
};
