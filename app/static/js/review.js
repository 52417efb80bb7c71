// The review screen: where a review starts from, its draft, and submitting it.

import { ask, showRefusal } from "./api.js";
import { Drafts } from "./drafts.js";
import { goTo } from "./review-keys.js";
import { fill, form, read, showTally, unanswered } from "./review-sheet.js";

const SUBMIT = `mutation ($runId: ID!, $review: ReviewInput!, $baseRevision: Int) {
  submitReview(runId: $runId, review: $review, baseRevision: $baseRevision) { revision }
}`;
const REVISION = "query ($runId: ID!) { run(id: $runId) { myReview { revision } } }";

const part = (name) => form.querySelector(`[data-${name}]`);
const start = JSON.parse(form.dataset.start);
const { runId } = start;
const drafts = new Drafts(start, (words) => {
  part("saved").textContent = words;
  part("has-draft").hidden = false;
});
const draft = drafts.newest(start.draft);

// A draft keeps the revision that it began from, so that it cannot replace a newer one unnoticed.
let baseRevision = draft?.baseRevision ?? start.review?.revision ?? 0;

function keepDraft() {
  drafts.keep({ ...read(), baseRevision });
}

async function submit() {
  const [open] = unanswered();
  form.classList.add("checked");
  if (open) {
    showRefusal(form, { message: "The review is not complete. What is missing is marked." });
    return goTo(open);
  }
  if (form.ariaBusy === "true") return;
  form.ariaBusy = true;
  try {
    await drafts.pause();
    await ask(SUBMIT, { runId, review: read(), baseRevision });
    drafts.forget();
    location.assign(start.afterwards);
  } catch (refusal) {
    form.ariaBusy = false;
    keepDraft();
    showRefusal(form, refusal);
    part("conflict").hidden = refusal.code !== "CONFLICT";
  }
}

async function replaceNewer() {
  baseRevision = (await ask(REVISION, { runId })).run.myReview?.revision ?? 0;
  await submit();
}

async function discard() {
  await drafts.discard();
  location.reload();
}

fill(draft ?? start.review ?? { verdicts: start.automated });
showTally();
if (draft) {
  part("saved").textContent = "Your draft is restored. It is not submitted yet.";
  part("has-draft").hidden = false;
}

form.addEventListener("input", () => {
  if (part("conflict").hidden) form.querySelector(".fault").replaceChildren();
  showTally();
  keepDraft();
});
form.addEventListener("submit", (event) => {
  event.preventDefault();
  submit();
});
form.addEventListener("click", ({ target }) => {
  const report = (refusal) => showRefusal(form, refusal);
  if (target.closest("[data-missing]")) goTo(unanswered()[0]);
  if (target.closest("[data-replace]")) replaceNewer().catch(report);
  if (target.closest("[data-discard]")) discard().catch(report);
});
