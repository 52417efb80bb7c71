// The review screen: it keeps the form and its draft in step, and submits the review.

import { showRefusal } from "./api.js";
import { savedWork } from "./draft-rules.js";
import { Draft } from "./drafts.js";
import { goTo } from "./review-keys.js";
import "./review-links.js";
import { describe, fill, form, read, showTally, unanswered } from "./review-sheet.js";

const part = (name) => form.querySelector(`[data-${name}]`);
const { afterwards, ...start } = JSON.parse(form.dataset.start);
const draft = new Draft(start, showDraft);

function describeStatus() {
  const { myReview } = draft.run;
  const place = draft.isInBrowser ? "this browser" : "this tab";
  return {
    none: myReview
      ? `This is your review, revision ${myReview.revision}.`
      : "A draft is kept as you work.",
    restored: myReview
      ? "These are your changes to your review. They are not submitted yet."
      : "Your draft is restored. It is not submitted yet.",
    saving: "Saving the draft…",
    saved: "Draft saved.",
    unsent: `The draft is kept in ${place} alone. ${draft.refusal?.message ?? ""}`,
  }[draft.status];
}

function showSetAside() {
  const rows = draft.setAside.map(({ key, work }) => {
    const row = part("aside-row").content.cloneNode(true);
    row.querySelector("span").textContent = describe(work);
    row.querySelector("button").value = key;
    return row;
  });
  part("aside").replaceChildren(...rows);
}

function showDraft() {
  const saved = savedWork(draft.run);
  part("saved").textContent = form.ariaBusy === "true" ? "Submitting…" : describeStatus();
  part("has-draft").disabled = !(draft.work.id || saved) || Boolean(draft.conflict);
  part("newer").textContent = saved ? describe(saved) : "in a form that this page cannot show";
  part("readable").hidden = !saved;
  for (const choice of form.querySelectorAll("[data-conflict]"))
    choice.hidden = choice.dataset.conflict !== draft.conflict;
}

function showWork() {
  fill(draft.work);
  showTally();
  showSetAside();
  part("fault").replaceChildren();
}

function setBusy(isBusy) {
  form.ariaBusy = isBusy;
  for (const area of form.children) area.inert = isBusy;
  showDraft();
}

async function submit() {
  if (form.ariaBusy === "true") return;
  if (draft.conflict) return showRefusal(form, { message: "Choose below before you submit." });
  const [open] = unanswered();
  form.classList.add("checked");
  if (open) {
    showRefusal(form, { message: "The review is not complete. What is missing is marked." });
    return goTo(open);
  }
  part("fault").replaceChildren();
  setBusy(true);
  try {
    await draft.submit(read());
    location.assign(afterwards);
  } catch (refusal) {
    setBusy(false);
    if (!draft.conflict) showRefusal(form, refusal);
  }
}

const ACTIONS = {
  discard: () => draft.discard(),
  "bring-back": (button) => draft.bringBack(button.value),
  "keep-mine": () => draft.keepMine(),
  "take-newer": () => draft.takeNewer(),
  reload: () => location.reload(),
};

draft.open();
showWork();

form.addEventListener("input", () => {
  part("fault").replaceChildren();
  showTally();
  draft.edit(read());
});
form.addEventListener("submit", (event) => {
  event.preventDefault();
  submit();
});
form.addEventListener("click", ({ target }) => {
  if (target.closest("[data-missing]")) goTo(unanswered()[0]);
  const button = target.closest("[data-action]");
  if (!button) return;
  ACTIONS[button.dataset.action](button);
  showWork();
});
