// Starts each viewer when it enters the page. Only a page with a model loads three.js.

import { startSheet } from "./sheet.js";

function define(name, start) {
  class Viewer extends HTMLElement {
    #started;

    connectedCallback() {
      this.#started ??= start(this) ?? true;
    }
  }
  customElements.define(name, Viewer);
}

define("tcab-sheet", startSheet);

define("tcab-voxel", async (element) => {
  try {
    const { startVoxel } = await import("./voxel.js");
    await startVoxel(element);
  } catch (error) {
    const message = element.querySelector(".viewer-message");
    message.textContent = `The model cannot be shown. ${error.message}`;
    message.hidden = false;
  }
  element.dataset.ready = "";
});
