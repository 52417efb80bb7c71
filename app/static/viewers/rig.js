// Poses a rig that `readRig` returned: from a time to joint values, and from those to matrices.

import { Matrix4, Vector3 } from "three";
import { clamp, sampleTrack } from "./curves.js";

/**
 * Each joint's value by name. Idle animations are always on; `animation` lies over them,
 * and the values that the caller `held` over both.
 */
export function jointValues(rig, animation, timeMs, held = new Map()) {
  const driven = new Map();
  const idles = rig.animations.filter((each) => each.autoPlay && each !== animation);
  for (const layer of animation ? [...idles, animation] : idles) {
    for (const { joint, keyframes } of layer.tracks) {
      driven.set(joint, sampleTrack(keyframes, layer, timeMs));
    }
  }
  return new Map(
    rig.joints.map(({ name, rest, min, max }) => [
      name,
      clamp(held.get(name) ?? driven.get(name) ?? rest, min, max),
    ]),
  );
}

/** Each part's world matrix by name. Meshes are already in place, so a part's pivot is unused. */
export function partMatrices(rig, values) {
  const worlds = new Map();
  for (const part of rig.parts) {
    const world = worlds.get(part.parent)?.clone() ?? new Matrix4();
    for (const joint of part.joints) world.multiply(jointMatrix(joint, values.get(joint.name)));
    worlds.set(part.name, world);
  }
  return worlds;
}

function jointMatrix({ kind, axis, pivot, offset, orient }, value) {
  const motion =
    kind === "rotation"
      ? rotation(axis, value)
      : new Matrix4().makeTranslation(Object.assign(new Vector3(), { [axis]: value }));
  return [
    translation(offset),
    translation(pivot),
    rotation("z", orient[2]),
    rotation("y", orient[1]),
    rotation("x", orient[0]),
    motion,
    translation(pivot).invert(),
  ].reduce((product, factor) => product.multiply(factor));
}

function translation(by) {
  return new Matrix4().makeTranslation(...by);
}

function rotation(axis, radians) {
  // X is negated: a positive turn lifts the nose, which points along +z.
  if (axis === "x") return new Matrix4().makeRotationX(-radians);
  return axis === "y" ? new Matrix4().makeRotationY(radians) : new Matrix4().makeRotationZ(radians);
}
