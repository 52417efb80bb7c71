// Dialogs, and forms that are sent as a mutation.

import { showRefusal } from "./api.js";
import { OPERATIONS } from "./operations.js";

function openDialog(button) {
  const dialog = document.getElementById(button.dataset.dialog);
  if (button.name) dialog.querySelector(`[name="${button.name}"]`).value = button.value;
  dialog.querySelector("[data-subject]")?.replaceChildren(button.value);
  dialog.querySelector(".fault")?.replaceChildren();
  dialog.showModal();
}

async function send(form, button) {
  const fields = new FormData(form);
  const variables = Object.fromEntries([...fields].filter(([, value]) => value !== ""));
  if (fields.has("runIds")) variables.runIds = fields.getAll("runIds");
  button.ariaBusy = true;
  try {
    await OPERATIONS[form.dataset.operation](variables);
    form.closest("dialog")?.close();
  } catch (refusal) {
    showRefusal(form, refusal);
    form.dispatchEvent(new CustomEvent("refused", { detail: refusal }));
  } finally {
    button.ariaBusy = false;
  }
}

addEventListener("click", ({ target }) => {
  const opener = target.closest("[data-dialog]");
  if (opener) openDialog(opener);
  if (target.closest("[data-close]")) target.closest("dialog").close();
});

addEventListener("submit", (event) => {
  if (!event.target.dataset.operation) return;
  event.preventDefault();
  if (event.submitter.ariaBusy !== "true") send(event.target, event.submitter);
});
