// Checks a rig.json, which a model wrote. An error names the field.

import { INTERPOLATIONS } from "./curves.js";

const MOST = { parts: 1000, joints: 1000, animations: 200, tracks: 1000, keyframes: 10000 };
const MOST_CONTROLS = 5000;

export const NO_RIG = { parts: [], joints: [], animations: [] };

/** The rig with its defaults filled in, parents before children, and keys in order of time. */
export function readRig(json) {
  const root = new Fields(json, "");
  const joints = root.list("joints").map(readJoint);
  const parts = root.list("parts").map((part) => ({
    name: part.text("name"),
    parent: part.optional("parent", () => part.text("parent")),
    joints: joints.filter((joint) => joint.part === part.text("name")),
  }));
  const animations = root.list("animations").map(readAnimation);
  const names = requireDistinct(parts, "parts");
  requireDistinct(joints, "joints");
  const astray = joints.find((joint) => !names.has(joint.part));
  if (astray) throw new Error(`The joint ${astray.name} names no part of the rig.`);
  if (joints.filter((joint) => joint.isCallers).length * animations.length > MOST_CONTROLS) {
    throw new Error(`It needs more than ${MOST_CONTROLS} controls.`);
  }
  return { parts: parentsFirst(parts), joints, animations };
}

function readJoint(joint) {
  const [min, max] = [joint.number("min"), joint.number("max")];
  return {
    name: joint.text("name"),
    part: joint.text("part"),
    kind: joint.choice("kind", ["rotation", "translation"]),
    axis: joint.choice("axis", ["x", "y", "z"]),
    pivot: joint.numbers("pivot", 3),
    min,
    max: joint.require("max", max >= min, "at least min"),
    rest: joint.number("rest"),
    offset: joint.optional("offset", () => joint.numbers("offset", 3)) ?? [0, 0, 0],
    orient: joint.optional("orient", () => joint.numbers("orient", 3)) ?? [0, 0, 0],
    isCallers: joint.json.drive === "caller",
  };
}

function readAnimation(animation) {
  const tracks = animation.list("tracks").map((track) => ({
    joint: track.text("joint"),
    keyframes: track.list("keyframes").map(readKey).sort((a, b) => a.tMs - b.tMs),
  }));
  return {
    name: animation.text("name"),
    periodMs: animation.require("periodMs", animation.number("periodMs") >= 0, "at least 0"),
    looping: animation.json.looping === true,
    autoPlay: animation.json.autoPlay === true,
    tracks: tracks.filter((track) => track.keyframes.length),
  };
}

function readKey(key) {
  return {
    tMs: key.number("tMs"),
    value: key.number("value"),
    interp: key.choice("interp", INTERPOLATIONS),
    outHandle: key.optional("outHandle", () => key.numbers("outHandle", 2)),
    inHandle: key.optional("inHandle", () => key.numbers("inHandle", 2)),
  };
}

function requireDistinct(named, what) {
  const names = new Set(named.map(({ name }) => name));
  if (names.size < named.length) throw new Error(`Two ${what} have the same name.`);
  return names;
}

function parentsFirst(parts) {
  const ordered = parts.filter((part) => part.parent === undefined);
  for (const { name } of ordered) ordered.push(...parts.filter((part) => part.parent === name));
  const loose = parts.find((part) => !ordered.includes(part));
  if (loose) throw new Error(`The parents of ${loose.name} are missing, or form a circle.`);
  return ordered;
}

class Fields {
  constructor(json, path) {
    if (typeof json !== "object" || json === null || Array.isArray(json)) {
      throw new Error(`${path.slice(0, -1) || "It"} must be an object.`);
    }
    this.json = json;
    this.path = path;
  }

  require(key, holds, wanted) {
    if (!holds) throw new Error(`${this.path}${key} must be ${wanted}.`);
    return this.json[key];
  }

  optional(key, read) {
    return (this.json[key] ?? null) === null ? undefined : read();
  }

  text(key) {
    return this.require(key, typeof this.json[key] === "string", "text");
  }

  number(key) {
    return this.require(key, Number.isFinite(this.json[key]), "a number");
  }

  numbers(key, count) {
    const value = this.json[key];
    const holds = Array.isArray(value) && value.length === count && value.every(Number.isFinite);
    return this.require(key, holds, `${count} numbers`);
  }

  choice(key, choices) {
    return this.require(key, choices.includes(this.json[key]), `one of ${choices.join(", ")}`);
  }

  list(key) {
    const value = this.json[key] ?? [];
    this.require(key, Array.isArray(value) && value.length <= MOST[key], `a list of at most ${MOST[key]}`);
    return value.map((each, index) => new Fields(each, `${this.path}${key}[${index}].`));
  }
}
