// The list of runs: its filters, and what can be done with the ticked rows.

const bar = document.querySelector("[data-selection]");
const boxes = [...document.querySelectorAll('[type="checkbox"][name="runIds"]')];
const all = document.querySelector("[data-select-all]");
const ticked = () => boxes.filter((box) => box.checked);

function showSelection() {
  const chosen = ticked();
  const blocked = chosen.filter((box) => box.dataset.blocker);
  const compare = bar.querySelector("[data-compare]");
  const publish = bar.querySelector("[data-dialog]");
  bar.hidden = !chosen.length;
  bar.querySelector("[data-selected]").textContent = `${chosen.length} selected`;
  if (compare) compare.disabled = chosen.length !== 2;
  if (all) all.checked = chosen.length === boxes.length;
  if (all) all.indeterminate = chosen.length > 0 && !all.checked;
  if (!publish) return;
  const reasons = [...new Set(blocked.map((box) => box.dataset.blocker))].join(" ");
  publish.disabled = blocked.length > 0;
  bar.querySelector("[data-why]").textContent =
    reasons && `${blocked.length} cannot be published. ${reasons}`;
}

all?.addEventListener("change", () => {
  for (const box of boxes) box.checked = all.checked;
  showSelection();
});
for (const box of boxes) box.addEventListener("change", showSelection);
if (bar) showSelection();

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
