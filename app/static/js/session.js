// Says when the session that opened the page has ended, and signs in again without leaving it.

import { NO_ANSWER, ask, showRefusal } from "./api.js";

const CHECK_EVERY_MS = 60_000;

const banner = document.getElementById("session");
const dialog = document.getElementById("sign-in-again");

export const usernameOf = (page) => page.getElementById("session")?.dataset.username;

// Shows who the browser is signed in as, unless that is the account which opened the page.
export function showSession(username) {
  const isOwn = username === usernameOf(document);
  const cause = username
    ? `This browser is now signed in as ${username}.`
    : "Your session has ended.";
  const message = isOwn ? "" : `${cause} Your work on this page is kept.`;
  const alert = banner.querySelector("p");
  banner.hidden = isOwn;
  if (alert.textContent !== message) alert.textContent = message;
  if (!isOwn) return;
  for (const fault of document.querySelectorAll(`.fault:has([data-dialog="${dialog.id}"])`))
    fault.replaceChildren();
}

async function check() {
  showSession((await ask("{ viewer { username } }")).viewer?.username);
}

// A backend that does not answer says nothing about the session.
const checkIfVisible = () => document.hidden || check().catch(() => {});

async function signIn(form) {
  // The form's own page sets the cookie that makes a link safe to send twice.
  await fetch("/sign-in");
  const body = new URLSearchParams(new FormData(form));
  const answer = await fetch("/sign-in", { method: "POST", body, redirect: "manual" });
  if (answer.type !== "opaqueredirect") {
    const page = new DOMParser().parseFromString(await answer.text(), "text/html");
    throw new Error(page.querySelector("main :is(.notice, .verbatim)").textContent.trim());
  }
  await check();
  form.reset();
  dialog.close();
}

if (banner) {
  addEventListener("session-ended", () => showSession(undefined));
  addEventListener("focus", () => banner.hidden || checkIfVisible());
  document.addEventListener("visibilitychange", checkIfVisible);
  setInterval(checkIfVisible, CHECK_EVERY_MS);
  dialog.addEventListener("submit", (event) => {
    event.preventDefault();
    signIn(event.target).catch((error) =>
      showRefusal(event.target, error instanceof TypeError ? { message: NO_ANSWER } : error),
    );
  });
}
