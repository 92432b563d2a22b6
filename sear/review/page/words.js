// How things are called on the page.

export const FAULTS = {
  noise: "Noise", jpeg: "JPEG artefacts", motion_blur: "Motion blur", defocus_blur: "Defocus blur",
  rain: "Rain", haze: "Haze", dark: "Darkness", low_resolution: "Low resolution",
};
export const ROUTES = { search: "By search", memory: "From memory", none: "No search" };
export const STATUSES = {
  restored: "Restored", unchanged: "Left alone", failed: "Failed",
  waiting: "Not yet reviewed", kept: "Kept", overruled: "Overruled",
};

export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const decibels = (gain) => (gain == null ? "" : `${gain < 0 ? "−" : "+"}${Math.abs(gain).toFixed(2)} dB`);

/** NAME[:STRENGTH][@BLEND], for reading. */
export function step(text) {
  const [, name, strength, blend] = text.match(/^([^:@]*)(?::([^@]*))?(?:@(.*))?$/s);
  return name + (strength ? ` ×${strength}` : "") + (blend ? ` at ${Math.round(100 * blend)}%` : "");
}

export const steps = (trajectory) => trajectory.map(step).join(" → ");
