// The gallery's comparison of two models. app/gallery/model_comparison.py has computed and worded
// every pair, so this only fetches two models' files and puts their parts in place.

import { filled } from "./slots.js";

const form = document.getElementById("contenders");
const results = document.getElementById("results");
const copy = (id, view = {}) => filled(document.getElementById(id), view);
let latestChoice;

async function fetchModel(select) {
  const response = await fetch(select.selectedOptions[0].dataset.source);
  if (!response.ok) throw new Error(`${response.url} answered ${response.status}.`);
  const file = await response.json();
  return { ...file, id: select.value, against: new Map(Object.entries(file.against)) };
}

// Only one model of a pair has the comparison, with itself on the left.
function sectionsOf(a, b) {
  const isSwapped = b.against.has(a.id);
  const stored = isSwapped ? [b, a] : [a, b];
  const inOrder = (pair) => (isSwapped ? [...pair].reverse() : pair);
  const row = ([key, ...marks]) => ({
    about: a.figures[key].about,
    cells: inOrder(stored.map((model, side) => ({ figure: model.figures[key], mark: marks[side] }))),
  });
  return (stored[0].against.get(stored[1].id) ?? []).map((section) => ({
    ...section,
    totals: inOrder(section.totals),
    tables: section.tables.map((table) => ({
      ...table,
      models: inOrder(table.models),
      rows: table.rows.map(row),
    })),
  }));
}

function showComparison(a, b, wantedGame) {
  const sections = sectionsOf(a, b);
  results.replaceChildren(copy(sections.length ? "compared" : "unshared", { sections }));
  if (!sections.length) return;
  const picker = form.elements.play;
  for (const key of sections.flatMap((section) => section.games)) {
    picker.add(new Option(a.games[key].board, key, false, key === wantedGame));
  }
  const showGames = () => {
    const games = [a, b].map((model) => copy("game", model.games[picker.value]));
    results.querySelector(".pair").replaceChildren(...games);
  };
  showGames();
  picker.addEventListener("change", () => (showGames(), keepInAddress()));
}

async function show(wantedGame) {
  const { a, b } = form.elements;
  const choice = (latestChoice = {});
  if (!a.value || !b.value || a.value === b.value) return results.replaceChildren(copy("unchosen"));
  try {
    const models = await Promise.all([a, b].map(fetchModel));
    if (choice === latestChoice) showComparison(...models, wantedGame);
  } catch (error) {
    if (choice === latestChoice) results.replaceChildren(copy("unloaded"));
    throw error;
  }
}

function keepInAddress() {
  history.replaceState(null, "", `?${new URLSearchParams(new FormData(form))}`);
}

form.addEventListener("change", () => show(form.elements.play?.value).finally(keepInAddress));
const asked = new URLSearchParams(location.search);
for (const select of form.querySelectorAll("select")) {
  select.value = asked.get(select.name);
  if (select.selectedIndex < 0) select.value = "";
}
await show(asked.get("play"));
