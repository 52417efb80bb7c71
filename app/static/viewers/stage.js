// One model's scene. A browser allows few WebGL contexts, so every view on the page
// is drawn by one renderer and copied to a plain canvas.

import { Box3, DirectionalLight, Group, HemisphereLight, Scene, Sphere, WebGLRenderer } from "three";
import { jointValues, partMatrices } from "./rig.js";

const POSES_MEASURED = 8;

let renderer;

function openRenderer() {
  const canvas = document.createElement("canvas");
  const context = canvas.getContext("webgl2", { antialias: true });
  if (!context) throw new Error("This browser has no WebGL.");
  return new WebGLRenderer({ canvas, context, alpha: true });
}

export class Stage {
  #scene = new Scene();
  #light = new DirectionalLight(0xffffff, 1.9);
  #parts;
  #rest;

  /** `meshes` are pairs of a part's name and its object. */
  constructor(meshes, rig) {
    this.rig = rig;
    this.#parts = meshes.map(([name, object]) => ({
      name,
      box: new Box3().setFromObject(object),
      group: Object.assign(new Group().add(object), { matrixAutoUpdate: false }),
    }));
    this.#rest = this.#box(jointValues(rig, null, 0));
    if (!(this.#rest.getBoundingSphere(new Sphere()).radius > 0)) throw new Error("It is empty.");
    this.#scene.add(...this.#parts.map(({ group }) => group));
    this.#scene.add(this.#light, new HemisphereLight(0xffffff, 0x777788, 1.6));
    renderer ??= openRenderer();
  }

  /** A sphere that holds the model all through `animation`. */
  bounds(animation) {
    const box = this.#rest.clone();
    for (let pose = 1; animation && pose <= POSES_MEASURED; pose++) {
      const timeMs = (animation.periodMs * pose) / POSES_MEASURED;
      box.union(this.#box(jointValues(this.rig, animation, timeMs)));
    }
    return box.getBoundingSphere(new Sphere());
  }

  onRestored(redraw) {
    renderer.domElement.addEventListener("webglcontextrestored", redraw);
  }

  draw(canvas, camera, values) {
    const worlds = partMatrices(this.rig, values);
    for (const { name, group } of this.#parts) {
      if (worlds.has(name)) group.matrix.copy(worlds.get(name));
      group.matrixWorldNeedsUpdate = true;
    }
    // The light stays over the viewer's shoulder, so that no side is dark.
    this.#light.position.set(-0.5, 0.7, 1).applyQuaternion(camera.quaternion);
    const { width, height } = canvas;
    const drawn = renderer.domElement;
    if (drawn.width !== width || drawn.height !== height) renderer.setSize(width, height, false);
    renderer.render(this.#scene, camera);
    const context = canvas.getContext("2d");
    context.clearRect(0, 0, width, height);
    context.drawImage(drawn, 0, 0);
  }

  #box(values) {
    const worlds = partMatrices(this.rig, values);
    const whole = new Box3();
    for (const { name, box } of this.#parts) {
      whole.union(worlds.has(name) ? box.clone().applyMatrix4(worlds.get(name)) : box);
    }
    return whole;
  }
}
