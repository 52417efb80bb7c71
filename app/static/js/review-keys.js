// Shortcuts of the review screen. A key that is pressed in the game's frame never reaches this page.

import { form, questions, writeup } from "./review-sheet.js";
import { giveKeys } from "./stage.js";

let current = questions[0];

function mark(question) {
  current.classList.remove("current");
  current = question;
  current.classList.add("current");
}

export function goTo(element) {
  element.focus({ preventScroll: true });
  element.scrollIntoView({ block: "nearest" });
}

function move(by) {
  const next = questions[questions.indexOf(current) + by];
  if (next || by > 0) goTo(next ?? writeup);
}

function setVerdict(outcome) {
  const choice = current.querySelector(`[value="${outcome}"]`);
  choice?.click();
  if (choice) advance();
}

function setRating(place) {
  if (!("domain" in current.dataset)) return;
  current.querySelectorAll('[type="radio"]')[place].click();
  advance();
}

// It stops at the last question, so that one key too many is not typed into the writeup.
function advance() {
  goTo(questions[questions.indexOf(current) + 1] ?? current);
}

function play() {
  const stage = document.querySelector("[data-stage]");
  stage?.scrollIntoView({ block: "nearest" });
  if (stage) giveKeys(stage);
}

const SHORTCUTS = {
  j: () => move(1),
  k: () => move(-1),
  p: () => setVerdict("PASS"),
  f: () => setVerdict("FAIL"),
  n: () => current.querySelector("textarea")?.focus(),
  w: () => goTo(writeup),
  g: play,
  ...Object.fromEntries([0, 1, 2, 3, 4].map((place) => [place + 1, () => setRating(place)])),
};

addEventListener("keydown", (event) => {
  if (event.defaultPrevented || event.isComposing || document.querySelector("dialog[open]")) return;
  const isModified = event.ctrlKey || event.metaKey || event.altKey;
  const isTyping = event.target.matches("textarea, select");
  const key = event.key.toLowerCase();
  if (key === "enter" && isModified) {
    form.requestSubmit();
  } else if (key === "enter" && event.target.matches("input")) {
    // Enter on a choice would submit the form.
  } else if (key === "escape" && isTyping) {
    goTo(current);
  } else if (
    key in SHORTCUTS &&
    !isModified &&
    !isTyping &&
    (!event.repeat || "jk".includes(key))
  ) {
    SHORTCUTS[key]();
  } else {
    return;
  }
  event.preventDefault();
});

for (const question of questions) question.addEventListener("focusin", () => mark(question));
mark(current);
