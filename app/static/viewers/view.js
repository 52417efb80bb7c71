// One card of a voxel viewer: its canvas, its clock and its joint controls.

import { localTime } from "./curves.js";
import { createOrbit } from "./orbit.js";
import { Playback } from "./playback.js";
import { jointValues } from "./rig.js";

const TURN_MS = 16000;
const MOST_PIXELS_PER_POINT = 2;

export class View {
  #held = new Map();
  #turnedAtMs = 0;
  #drawnPose = null;

  /** With no `animation`, the model turns instead. */
  constructor(element, stage, animation) {
    const copy = (name) => element.querySelector(`template[data-${name}]`).content.children[0].cloneNode(true);
    this.stage = stage;
    this.animation = animation;
    this.card = copy("view");
    this.canvas = this.card.querySelector("canvas");
    this.time = this.card.querySelector("[data-time]");
    this.orbit = createOrbit(this.canvas, stage.bounds(animation));
    const endMs = animation && !animation.looping ? animation.periodMs : Infinity;
    this.playback = new Playback(this.card, (timeMs) => this.#draw(timeMs), endMs);
    this.controls = stage.rig.joints
      .filter((joint) => joint.isCallers)
      .map((joint) => this.#addControl(copy("joint"), joint));
    this.#label();
    this.#listen();
  }

  #label() {
    const { animation, card } = this;
    card.ariaLabel = animation?.name ?? "Model";
    this.canvas.ariaLabel = `${card.ariaLabel}, in 3D. The arrow keys turn it.`;
    if (!animation) {
      card.querySelector(".viewer-title").remove();
      this.time.remove();
      return;
    }
    const kind = animation.autoPlay ? "idle, always on" : animation.looping ? "loops" : "plays once";
    card.querySelector("bdi").textContent = animation.name;
    card.querySelector(".viewer-note").textContent = `${round(animation.periodMs / 1000)} s, ${kind}`;
    card.querySelector("[data-reset]").textContent = "Restart";
    this.time.max = animation.periodMs;
  }

  #listen() {
    const redraw = () => {
      this.#drawnPose = null;
      this.playback.refresh();
    };
    this.orbit.addEventListener("change", redraw);
    this.stage.onRestored(redraw);
    new ResizeObserver(redraw).observe(this.canvas);
    // A loop's very end is its start, where the slider would jump away from the pointer.
    const lastMs = this.animation?.looping ? this.animation.periodMs * (1 - 1e-9) : Infinity;
    this.time.addEventListener("input", () => this.playback.holdAt(Math.min(this.time.value, lastMs)));
    this.card.querySelector("[data-reset]").addEventListener("click", () => {
      this.#held.clear();
      this.playback.rewind();
      this.#turnedAtMs = 0;
      this.orbit.reset();
    });
  }

  #addControl(control, joint) {
    const slider = control.querySelector("input");
    control.querySelector("bdi").textContent = joint.name;
    Object.assign(slider, { min: joint.min, max: joint.max, value: joint.rest });
    slider.addEventListener("input", () => {
      this.#held.set(joint.name, slider.valueAsNumber);
      this.playback.refresh();
    });
    this.card.append(control);
    const show = (value) => {
      const text = joint.kind === "rotation" ? `${Math.round((value * 180) / Math.PI)}°` : round(value);
      slider.value = value;
      slider.ariaValueText = control.querySelector(".viewer-value").textContent = text;
    };
    show(slider.valueAsNumber);
    return (values) => show(values.get(joint.name));
  }

  #draw(timeMs) {
    if (this.animation) {
      this.time.value = localTime(this.animation, timeMs);
      this.time.ariaValueText = `${round(this.time.value / 1000)} s`;
    } else {
      this.orbit.rotateLeft((2 * Math.PI * (timeMs - this.#turnedAtMs)) / TURN_MS);
      this.#turnedAtMs = timeMs;
    }
    const values = jointValues(this.stage.rig, this.animation, timeMs, this.#held);
    const pose = [...values.values()].join();
    if (pose === this.#drawnPose || !this.#fitCanvas()) return;
    this.#drawnPose = pose;
    for (const show of this.controls) show(values);
    this.stage.draw(this.canvas, this.orbit.object, values);
  }

  /** False while the canvas is hidden. */
  #fitCanvas() {
    const { canvas } = this;
    const scale = Math.min(devicePixelRatio, MOST_PIXELS_PER_POINT);
    const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) => Math.round(side * scale));
    if (!width || !height) return false;
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    // The field of view is upright, so a narrow canvas would cut off the model's sides.
    Object.assign(this.orbit.object, { aspect: width / height, zoom: Math.min(1, width / height) });
    this.orbit.object.updateProjectionMatrix();
    return true;
  }
}

function round(value) {
  return String(Math.round(value * 100) / 100);
}
