// Fills a <tcab-voxel>: a turntable for a still model, or one view for each animation of a rig.

import { readMesh } from "./meshes.js";
import { NO_RIG, readRig } from "./rig-file.js";
import { Stage } from "./stage.js";
import { View } from "./view.js";

export async function startVoxel(element) {
  const source = JSON.parse(element.dataset.source);
  const message = element.querySelector(".viewer-message");
  const faults = [];
  const [loaded, rig] = await Promise.all([
    Promise.allSettled(source.meshes.map(loadMesh)),
    loadRig(source).catch((error) => {
      faults.push(`The rig cannot be used, so the parts are shown as they were built. ${error.message}`);
      return NO_RIG;
    }),
  ]);
  const meshes = loaded.map(({ value }) => value).filter(Boolean);
  const errors = loaded.map(({ reason }) => reason).filter(Boolean);
  if (!meshes.length) throw errors[0];
  if (errors.length) {
    faults.push(`The model is shown without ${errors.length} of its ${loaded.length} parts.`);
    faults.push(...errors.map((error) => error.message));
  }
  const stage = new Stage(meshes, rig);
  const animations = rig.animations.length ? rig.animations : [null];
  const views = animations.map((animation) => new View(element, stage, animation));
  element.querySelector(".viewer-cards").append(...views.map((view) => view.card));
  element.querySelector("[data-hint]").hidden = false;
  message.textContent = faults.join(" ");
  message.hidden = !faults.length;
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
