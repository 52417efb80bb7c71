// Dialogs, and forms that are sent as a mutation.

import { showRefusal } from "./api.js";
import { OPERATIONS } from "./operations.js";

function openDialog(button) {
  const dialog = document.getElementById(button.dataset.dialog);
  // Not `form.reset()`, which would also untick the rows that belong to the dialog's form.
  for (const field of dialog.querySelectorAll("input, textarea")) field.value = field.defaultValue;
  if (button.name) dialog.querySelector(`[name="${button.name}"]`).value = button.value;
  dialog.querySelector("[data-subject]")?.replaceChildren(button.dataset.shown ?? button.value);
  dialog.querySelector(".fault")?.replaceChildren();
  dialog.showModal();
}

// `navigator.clipboard` does not exist on a private network's plain HTTP.
function copyField(form) {
  form.querySelector("input").select();
  const isCopied = document.execCommand("copy");
  form.querySelector('[role="status"]').textContent = isCopied ? "Copied." : "Copy it by hand.";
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
  if (target.closest("[data-copy]")) copyField(target.closest("form"));
});

addEventListener("submit", (event) => {
  if (!event.target.dataset.operation) return;
  event.preventDefault();
  if (event.submitter.ariaBusy !== "true") send(event.target, event.submitter);
});
