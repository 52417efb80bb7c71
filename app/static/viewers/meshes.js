// Reads a .glb, which a model wrote. The loader gets only one that is whole in itself.

import { Box3, DoubleSide, Group, MeshLambertMaterial } from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";

const GLB_MAGIC = 0x46546c67;
const JSON_CHUNK = 0x4e4f534a;
const BINARY_CHUNK = 0x004e4942;
const MOST_ELEMENTS = 50e6;
const MOST_DRAWN = 10000;

export async function readMesh(bytes) {
  const json = readDescription(bytes);
  checkSelfContained(json);
  checkBounded(json);
  checkTree(json);
  const { scene } = await new GLTFLoader().parseAsync(bytes, "");
  scene?.traverse((node) => {
    if (node.isLight) node.visible = false;
    if (!node.isMesh) return;
    // glTF's default material is a metal, which is black with nothing to reflect.
    const { color, vertexColors, flatShading } = node.material;
    node.material = new MeshLambertMaterial({ color, vertexColors, side: DoubleSide });
    node.material.flatShading = Boolean(flatShading);
  });
  if (!scene) return new Group();
  checkFinite(scene);
  return scene;
}

// The camera frames all parts at once, so one that lies nowhere would take the others out of view.
function checkFinite(scene) {
  const box = new Box3().setFromObject(scene);
  if (box.isEmpty() || [...box.min, ...box.max].every(Number.isFinite)) return;
  throw new Error("Its coordinates are not all finite numbers.");
}

function readDescription(bytes) {
  const word = (at) => (at + 4 <= bytes.byteLength ? new DataView(bytes).getUint32(at, true) : 0);
  const end = 20 + word(12);
  // The loader would obey a second description, which nothing here has checked.
  const isLast = end === word(8) || (word(end + 4) === BINARY_CHUNK && end + 8 + word(end) === word(8));
  if (word(0) !== GLB_MAGIC || word(16) !== JSON_CHUNK || word(8) > bytes.byteLength || !isLast) {
    throw new Error("It is not a whole binary glTF file.");
  }
  return JSON.parse(new TextDecoder().decode(bytes.slice(20, end)));
}

function checkSelfContained({ buffers = [], images = [] }) {
  if ([...buffers, ...images].some((each) => each.uri !== undefined)) {
    throw new Error("It names another file or address.");
  }
  if (images.length) throw new Error("It has textures, which this viewer does not draw.");
}

function checkBounded({ accessors = [], nodes = [], meshes = [], scenes = [] }) {
  const sum = (counts) => counts.reduce((total, count) => total + Math.abs(count), 0);
  const elements = sum(accessors.map(({ count }) => count));
  const primitivesOf = ({ mesh }) => meshes[mesh]?.primitives ?? [];
  const cornersOf = ({ indices, attributes }) => accessors[indices ?? attributes.POSITION]?.count ?? 0;
  // One small mesh may be placed any number of times.
  const fits =
    elements <= MOST_ELEMENTS &&
    sum(scenes.map((scene) => scene.nodes?.length ?? 0)) <= nodes.length &&
    sum(nodes.map((node) => 1 + primitivesOf(node).length)) <= MOST_DRAWN &&
    sum(nodes.flatMap(primitivesOf).map(cornersOf)) <= MOST_ELEMENTS &&
    !nodes.some((node) => node.extensions?.EXT_mesh_gpu_instancing);
  if (!fits) throw new Error("It is too large.");
}

function checkTree({ nodes = [] }) {
  const children = nodes.flatMap((node) => node.children ?? []);
  const distinct = new Set(children);
  const reached = new Set([...nodes.keys()].filter((index) => !distinct.has(index)));
  for (const index of reached) for (const child of nodes[index]?.children ?? []) reached.add(child);
  const isTree = distinct.size === children.length && reached.size === nodes.length;
  if (!isTree || !children.every(Number.isInteger)) throw new Error("Its nodes do not form a tree.");
}
