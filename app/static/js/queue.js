// The queue's page: it counts the chosen case, and lists the drafts that only this browser has.

import { DraftStorage } from "./draft-storage.js";

const drafts = document.getElementById("drafts");
const list = drafts.querySelector("ul");
const listed = new Set([...list.children].map((row) => row.dataset.run));

for (const { runId, work } of new DraftStorage("draft", drafts.dataset.username).list()) {
  if (listed.has(runId)) continue;
  listed.add(runId);
  const row = drafts.querySelector("template").content.cloneNode(true);
  const id = encodeURIComponent(runId);
  row.querySelector("a").href = work.baseRevision ? `/runs/${id}/review` : `/queue/${id}`;
  list.append(row);
  drafts.hidden = false;
}

document.querySelector('[name="caseSlug"]').addEventListener("change", async ({ target }) => {
  const address = `/queue?${new URLSearchParams({ case: target.value })}`;
  const page = new DOMParser().parseFromString(await (await fetch(address)).text(), "text/html");
  const count = page.getElementById("count");
  if (count?.dataset.case !== target.value) return;
  document.getElementById("count").replaceChildren(...count.childNodes);
  history.replaceState(null, "", address);
});
