// While work is under way, fetches the page again and swaps the regions that changed.

import { showSession, usernameOf } from "./session.js";

const FIRST_WAIT_MS = 300;
const LONGEST_WAIT_MS = 5000;

async function refresh() {
  const response = await fetch(location.href);
  if (!response.ok) return;
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  if (usernameOf(document)) {
    showSession(usernameOf(fresh));
    if (usernameOf(fresh) !== usernameOf(document)) return;
  }
  for (const region of document.querySelectorAll("[data-region]")) {
    const next = fresh.getElementById(region.id);
    if (next && shown.get(region) !== next.innerHTML) {
      shown.set(region, next.innerHTML);
      region.replaceChildren(...next.childNodes);
    }
  }
}

const shown = new Map(
  [...document.querySelectorAll("[data-region]")].map((each) => [each, each.innerHTML]),
);

async function follow() {
  for (
    let wait = FIRST_WAIT_MS;
    document.querySelector("[data-region] [data-live]");
    wait *= 1.25
  ) {
    await new Promise((resolve) => setTimeout(resolve, Math.min(wait, LONGEST_WAIT_MS)));
    // A backend that is restarting answers a later try.
    if (!document.hidden) await refresh().catch(() => {});
  }
}

follow();
