// The list of runs: its filters, and what can be done with the ticked rows.

import { showMessage } from "./api.js";

const GATE_CODES = ["CONFLICT", "REVIEW_REQUIRED", "ARTIFACTS_MISSING"];

const bar = document.querySelector("[data-selection]");
const boxes = [...document.querySelectorAll('[type="checkbox"][name="runIds"]')];
const all = document.querySelector("[data-select-all]");
const batch = document.getElementById("publishRuns-form");
const blockerOf = (box) => box.closest("tr, article").querySelector("[data-blocker]");
const ticked = () => boxes.filter((box) => box.checked);

function showSelection() {
  const chosen = ticked();
  const blocked = chosen.filter((box) => blockerOf(box)?.textContent);
  const compare = bar.querySelector("[data-compare]");
  const publish = bar.querySelector("[data-dialog]");
  bar.hidden = !chosen.length;
  bar.querySelector("[data-selected]").textContent = `${chosen.length} selected`;
  if (compare) compare.disabled = chosen.length !== 2;
  if (all) all.checked = chosen.length === boxes.length;
  if (all) all.indeterminate = chosen.length > 0 && !all.checked;
  if (!publish) return;
  publish.disabled = blocked.length > 0;
  bar.querySelector("[data-untick]").hidden = !blocked.length;
  bar.querySelector("[data-why]").textContent = blocked.length
    ? `${blocked.length} cannot be published. Each is marked with its reason.`
    : "";
  batch.querySelector("h2").textContent =
    chosen.length === 1 ? "Publish 1 run?" : `Publish ${chosen.length} runs?`;
}

// The page may be older than a dismissal, so the backend can refuse rows that looked ready.
function markRefused({ detail: refusal }) {
  const chosen = ticked();
  for (const box of chosen) {
    const line = refusal.details?.find((each) => each.startsWith(`${box.value}: `));
    if (line) showMessage(blockerOf(box), line.split(": ").slice(2).join(": "));
  }
  if (chosen.length === 1 && GATE_CODES.includes(refusal.code))
    showMessage(blockerOf(chosen[0]), refusal.message);
  showSelection();
}

// An action such as a dismissal reloads the page, which must not cost the ticks.
function keepTicksOverReload() {
  const isReload = performance.getEntriesByType("navigation")[0]?.type === "reload";
  const kept = isReload ? JSON.parse(sessionStorage.getItem("ticks") ?? "[]") : [];
  for (const box of boxes) box.checked ||= kept.includes(box.value);
  addEventListener("pagehide", () => {
    sessionStorage.setItem("ticks", JSON.stringify(ticked().map((box) => box.value)));
  });
}

all?.addEventListener("change", () => {
  for (const box of boxes) box.checked = all.checked;
  showSelection();
});
for (const box of boxes) box.addEventListener("change", showSelection);
if (bar) {
  keepTicksOverReload();
  showSelection();
  batch?.addEventListener("refused", markRefused);
}

bar?.querySelector("[data-untick]")?.addEventListener("click", () => {
  for (const box of boxes) if (blockerOf(box).textContent) box.checked = false;
  showSelection();
});

bar?.querySelector("[data-compare]")?.addEventListener("click", () => {
  location.assign(`/compare?${new URLSearchParams(ticked().map((box) => ["run", box.value]))}`);
});

const filters = document.querySelector("[data-filters]");

// The address is for sharing, so it names only the filters that are set.
filters?.addEventListener("formdata", ({ formData }) => {
  for (const [name, value] of [...formData]) if (!value) formData.delete(name);
});
filters?.elements.case.addEventListener("change", () => {
  for (const field of filters.querySelectorAll('[name="version"], [name="variant"]'))
    field.value = "";
});
