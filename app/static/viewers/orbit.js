// A camera that the pointer and the keyboard turn round a model.

import { MathUtils, PerspectiveCamera, Vector3 } from "three";
import { OrbitControls } from "three/addons/controls/OrbitControls.js";

const FIELD_DEGREES = 30;
const FRONT_RIGHT = new Vector3(0.7, 0.5, 1).normalize();
const KEY_RADIANS = Math.PI / 18;
const KEY_ZOOM = 0.85;

const KEYS = new Map([
  ["ArrowLeft", (orbit) => orbit.rotateLeft(-KEY_RADIANS)],
  ["ArrowRight", (orbit) => orbit.rotateLeft(KEY_RADIANS)],
  ["ArrowUp", (orbit) => orbit.rotateUp(-KEY_RADIANS)],
  ["ArrowDown", (orbit) => orbit.rotateUp(KEY_RADIANS)],
  ["+", (orbit) => orbit.dollyIn(KEY_ZOOM)],
  ["=", (orbit) => orbit.dollyIn(KEY_ZOOM)],
  ["-", (orbit) => orbit.dollyOut(KEY_ZOOM)],
]);

export function createOrbit(canvas, { center, radius }) {
  const distance = (0.95 * radius) / Math.sin(MathUtils.degToRad(FIELD_DEGREES / 2));
  const camera = new PerspectiveCamera(FIELD_DEGREES, 1, radius / 20, distance * 5);
  camera.position.copy(center).addScaledVector(FRONT_RIGHT, distance);

  const orbit = new OrbitControls(camera, canvas);
  Object.assign(orbit, { minDistance: radius, maxDistance: distance * 3, enablePan: false });
  orbit.target.copy(center);
  orbit.update();
  orbit.saveState();

  // The wheel and an upright swipe scroll the page until the viewer is chosen.
  const choose = (isChosen) => {
    orbit.enableZoom = isChosen;
    canvas.style.touchAction = isChosen ? "none" : "pan-y";
  };
  choose(false);
  canvas.addEventListener("focus", () => choose(true));
  canvas.addEventListener("blur", () => choose(false));
  canvas.addEventListener("keydown", (event) => {
    if (!KEYS.has(event.key) || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    KEYS.get(event.key)(orbit);
  });
  return orbit;
}
