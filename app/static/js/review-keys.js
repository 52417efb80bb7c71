// Who has the keys on the review screen, and the checklist's shortcuts.
//
// Beside a game, a key acts on the form only while the reviewer has given the checklist the keys,
// with its button or with Alt+C. Any other click, a scroll by hand or a loss of focus ends that.
// Which element has the focus decides nothing, so no other action can arm the shortcuts.

import { form, questions, writeup } from "./review-sheet.js";
import { giveKeys, pageScrolls } from "./stage.js";

const stage = document.querySelector("[data-stage]");
const keysSwitch = form.querySelector("[data-keys-switch]");
const ARROWS = { arrowleft: -1, arrowup: -1, arrowright: 1, arrowdown: 1 };
// The keys with which a browser works a focused control by itself.
const CONTROL_KEYS = [" ", "enter", ...Object.keys(ARROWS)];

let checklistHasKeys = !stage;
let current = questions[0];

const isTyping = () => document.activeElement.matches("textarea");
const hasDialog = () => Boolean(document.querySelector("dialog[open]"));

function findHolder() {
  if (isTyping()) return "text";
  if (checklistHasKeys) return "checklist";
  return document.activeElement.matches("iframe") ? "game" : "nobody";
}

function showHolder() {
  form.dataset.keys = findHolder();
  if (keysSwitch) keysSwitch.ariaPressed = checklistHasKeys;
}

function takeKeysFromChecklist() {
  checklistHasKeys = !stage;
  showHolder();
}

function giveKeysToChecklist() {
  checklistHasKeys = true;
  goTo(isInView(current) ? current : (questions.find(isInView) ?? current));
  showHolder();
}

function giveKeysToGame() {
  if (!stage) return;
  stage.scrollIntoView({ block: "nearest" });
  giveKeys(stage);
  takeKeysFromChecklist();
}

// Where the game is always in view, it gets the keys whenever nothing else needs them.
function returnIdleKeys() {
  const isNeeded = checklistHasKeys || isTyping() || hasDialog() || getSelection().type === "Range";
  if (!isNeeded && !pageScrolls()) giveKeysToGame();
}

function isInView(question) {
  const { left, top, height } = question.querySelector(".choices").getBoundingClientRect();
  return question.contains(document.elementFromPoint(left + 1, top + height / 2));
}

function mark(question) {
  current.classList.remove("current");
  current = question;
  current.classList.add("current");
}

export function goTo(element) {
  element.focus({ preventScroll: true });
  element.scrollIntoView({ block: "nearest" });
  element.querySelector(".choices")?.scrollIntoView({ block: "nearest" });
}

function move(by) {
  const next = questions[questions.indexOf(current) + by];
  if (next || by > 0) goTo(next ?? writeup);
}

// A question that is off the screen is shown, and not answered. The last one stays current, so that
// one key too many is not typed into the writeup.
function answer(choice) {
  if (!choice) return;
  if (!isInView(current)) return goTo(current);
  choice.click();
  goTo(questions[questions.indexOf(current) + 1] ?? current);
}

const radios = () => [...current.querySelectorAll('[type="radio"]')];
const setVerdict = (outcome) => answer(radios().find((radio) => radio.value === outcome));
const setRating = (place) => answer("domain" in current.dataset && radios()[place]);

const SHORTCUTS = {
  j: () => move(1),
  k: () => move(-1),
  p: () => setVerdict("PASS"),
  f: () => setVerdict("FAIL"),
  n: () => current.querySelector("textarea")?.focus(),
  w: () => goTo(writeup),
  g: giveKeysToGame,
  escape: giveKeysToGame,
  ...Object.fromEntries([0, 1, 2, 3, 4].map((place) => [place + 1, () => setRating(place)])),
};

// Each of these returns what a key does in place of the browser's own action, if anything.
function findTypingAction(key) {
  if (key === "escape") return checklistHasKeys ? () => goTo(current) : giveKeysToGame;
}

function findChecklistAction(key, { target, repeat, ctrlKey, metaKey, altKey }) {
  // An arrow would also choose the next answer, and Enter would submit the form.
  if (target.matches('[type="radio"]') && (key in ARROWS || key === "enter"))
    return () => radios()[radios().indexOf(target) + ARROWS[key]]?.focus();
  if (!(ctrlKey || metaKey || altKey) && (!repeat || "jk".includes(key))) return SHORTCUTS[key];
}

function findStrayAction(key, { target, ctrlKey, metaKey, altKey }) {
  if (CONTROL_KEYS.includes(key)) return target.matches("#review :enabled") && returnIdleKeys;
  if (ctrlKey || metaKey || altKey || key.length > 1) return;
  return key === "g" ? giveKeysToGame : returnIdleKeys;
}

function findAction(event) {
  const key = event.key.toLowerCase();
  if (key === "enter" && (event.ctrlKey || event.metaKey)) return () => form.requestSubmit();
  if (isTyping()) return findTypingAction(key);
  if (event.altKey && event.code === "KeyC") return giveKeysToChecklist;
  return (checklistHasKeys ? findChecklistAction : findStrayAction)(key, event);
}

addEventListener("keydown", (event) => {
  if (event.defaultPrevented || event.isComposing || hasDialog()) return;
  const action = findAction(event);
  if (!action) return;
  event.preventDefault();
  action();
});
// Space works a control when it is released, and may have been pressed in the game.
form.addEventListener("keyup", (event) => {
  if (!checklistHasKeys && !isTyping()) event.preventDefault();
});

addEventListener("pointerdown", ({ target }) => {
  if (!keysSwitch?.contains(target)) takeKeysFromChecklist();
});
keysSwitch?.addEventListener("click", () =>
  checklistHasKeys ? giveKeysToGame() : giveKeysToChecklist(),
);
addEventListener("blur", takeKeysFromChecklist);
addEventListener(
  "wheel",
  () => {
    takeKeysFromChecklist();
    returnIdleKeys();
  },
  { passive: true },
);
addEventListener("click", ({ target }) =>
  setTimeout(target.matches(".screen") ? giveKeysToGame : returnIdleKeys),
);
addEventListener("close", returnIdleKeys, { capture: true });
for (const type of ["blur", "focus", "focusin", "focusout"])
  addEventListener(type, () => setTimeout(showHolder));

for (const question of questions) question.addEventListener("focusin", () => mark(question));
mark(current);
returnIdleKeys();
showHolder();
