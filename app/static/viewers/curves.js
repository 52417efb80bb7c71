// The value of an animation's track at a time.

// CSS's curves, as the two inner control points of a Bézier from (0, 0) to (1, 1).
const EASINGS = {
  "ease-in": [0.42, 0, 1, 1],
  "ease-out": [0, 0, 0.58, 1],
  "ease-in-out": [0.42, 0, 0.58, 1],
};

export const INTERPOLATIONS = ["constant", "linear", "bezier", ...Object.keys(EASINGS)];

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** Where an animation is after `timeMs`: a loop wraps, and any other holds at its ends. */
export function localTime({ periodMs, looping }, timeMs) {
  if (!looping || !periodMs) return clamp(timeMs, 0, periodMs);
  return ((timeMs % periodMs) + periodMs) % periodMs;
}

/** `keys` are in order of time, and there is at least one. */
export function sampleTrack(keys, animation, timeMs) {
  const time = animation.looping ? localTime(animation, timeMs) : timeMs;
  const keyAt = (index) => keys[index] ?? wrappedKey(keys, index, animation);
  const index = keys.findLastIndex((key) => key.tMs <= time);
  const [from, to] = [keyAt(index), keyAt(index + 1)];
  if (!from || !to) return (from ?? to).value;

  const span = to.tMs - from.tMs;
  const progress = (time - from.tMs) / span;
  const between = (share) => from.value + (to.value - from.value) * share;
  if (from.interp === "constant") return from.value;
  if (from.interp === "linear") return between(progress);
  if (from.interp !== "bezier") {
    const [x1, y1, x2, y2] = EASINGS[from.interp];
    return between(cubic(0, y1, y2, 1, solve(x1, x2, progress)));
  }
  const [outMs, outValue] = from.outHandle ?? tangent(keyAt(index - 1) ?? from, to, span / 3);
  const [inMs, inValue] = to.inHandle ?? tangent(from, keyAt(index + 2) ?? to, -span / 3);
  // Handles stay inside the segment, or one time would have several values.
  const along = solve(clamp(outMs / span, 0, 1), clamp(1 + inMs / span, 0, 1), progress);
  return cubic(from.value, from.value + outValue, to.value + inValue, to.value, along);
}

/** A key of an earlier or later lap. Where the keys fill the period, no segment joins two laps. */
function wrappedKey(keys, index, { periodMs, looping }) {
  if (!looping || keys.at(-1).tMs - keys[0].tMs >= periodMs) return undefined;
  const lap = Math.floor(index / keys.length);
  const key = keys[index - lap * keys.length];
  return { ...key, tMs: key.tMs + lap * periodMs };
}

function tangent(before, after, lengthMs) {
  return [lengthMs, (lengthMs * (after.value - before.value)) / (after.tMs - before.tMs)];
}

function cubic(a, b, c, d, t) {
  const s = 1 - t;
  return s * s * s * a + 3 * s * s * t * b + 3 * s * t * t * c + t * t * t * d;
}

/** The parameter at which the Bézier through 0, `x1`, `x2` and 1 reaches `x`. */
function solve(x1, x2, x) {
  let [low, high] = [0, 1];
  for (let step = 0; step < 40; step++) {
    const middle = (low + high) / 2;
    if (cubic(0, x1, x2, 1, middle) < x) low = middle;
    else high = middle;
  }
  return low;
}
