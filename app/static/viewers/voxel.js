// Fills a <tcab-voxel>: a turntable for a still model, or one view for each animation of a rig.

import { readMesh } from "./meshes.js";
import { NO_RIG, readRig } from "./rig-file.js";
import { Stage } from "./stage.js";
import { View } from "./view.js";

export async function startVoxel(element) {
  const source = JSON.parse(element.dataset.source);
  const message = element.querySelector(".viewer-message");
  let fault = "";
  const [meshes, rig] = await Promise.all([
    Promise.all(source.meshes.map(loadMesh)),
    loadRig(source).catch((error) => {
      fault = `The rig cannot be used, so the parts are shown as they were built. ${error.message}`;
      return NO_RIG;
    }),
  ]);
  const stage = new Stage(meshes, rig);
  const animations = rig.animations.length ? rig.animations : [null];
  const views = animations.map((animation) => new View(element, stage, animation));
  element.querySelector(".viewer-cards").append(...views.map((view) => view.card));
  element.querySelector("[data-hint]").hidden = false;
  message.textContent = fault;
  message.hidden = !fault;
}

async function loadMesh({ part, url }) {
  try {
    return [part, await readMesh(await (await download(url)).arrayBuffer())];
  } catch (error) {
    throw new Error(`The mesh “${part}”: ${error.message}`);
  }
}

async function loadRig({ rigUrl, rig }) {
  if (rigUrl) return readRig(await (await download(rigUrl)).json());
  return rig ? readRig(rig) : NO_RIG;
}

async function download(url) {
  const answer = await fetch(url);
  if (!answer.ok) throw new Error(`It could not be fetched (HTTP ${answer.status}).`);
  return answer;
}
