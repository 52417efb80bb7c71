// Builds in frames: loading, fullscreen, and who has the keys.

const root = document.documentElement;
let focusWatch;

export const pageScrolls = () => root.scrollHeight > root.clientHeight;

export function giveKeys(stage) {
  stage.querySelector("iframe")?.focus({ preventScroll: true });
  showWhoHasKeys();
}

function load(stage) {
  const template = stage.querySelector("template");
  template.parentElement.replaceChildren(template, template.content.cloneNode(true));
  stage.scrollIntoView({ block: "nearest" });
  giveKeys(stage);
  // No event tells of the focus going from one frame to another.
  if (document.querySelectorAll("iframe").length > 1)
    focusWatch ??= setInterval(showWhoHasKeys, 250);
}

async function toggleFullscreen(stage) {
  if (document.fullscreenElement) return document.exitFullscreen();
  if (!stage.querySelector("iframe")) load(stage);
  await stage.requestFullscreen();
  giveKeys(stage);
}

function playingStage() {
  return document.activeElement?.matches("iframe")
    ? document.activeElement.closest("[data-stage]")
    : null;
}

// A key that the game leaves unhandled would scroll this page, so it is held still meanwhile.
function showWhoHasKeys() {
  const playing = playingStage();
  root.classList.toggle("playing", Boolean(playing) && pageScrolls());
  for (const stage of document.querySelectorAll("[data-stage]")) {
    stage.classList.toggle("has-keys", stage === playing);
  }
}

// Scrolling by hand takes the keys back, where the page is held still for them.
function takeKeysBack() {
  if (!pageScrolls()) return;
  playingStage()?.focus({ preventScroll: true });
  showWhoHasKeys();
}

addEventListener("click", ({ target }) => {
  const stage = target.closest("[data-stage]");
  if (target.closest("[data-stage-load]")) load(stage);
  if (target.closest("[data-stage-fullscreen]")) toggleFullscreen(stage);
});
// A build loads in a process of its own, to which Chromium does not pass the frame's focus.
function keepFocus({ target }) {
  if (target === document.activeElement) target.contentWindow?.focus();
}

document.addEventListener("load", keepFocus, { capture: true });

// Until a frame is first painted, a click focuses its element in this page and not its document.
function passOnFocus(event) {
  if (!event.target.matches?.("iframe")) return;
  event.preventDefault();
  event.target.blur();
  event.target.contentWindow.focus();
  showWhoHasKeys();
}

for (const type of ["click", "keydown"]) addEventListener(type, passOnFocus, { capture: true });
addEventListener("fullscreenchange", () => {
  for (const button of document.querySelectorAll("[data-stage-fullscreen]")) {
    button.ariaPressed = button.closest("[data-stage]") === document.fullscreenElement;
  }
});
for (const type of ["blur", "focus", "focusin", "resize"])
  addEventListener(type, () => setTimeout(showWhoHasKeys));
for (const type of ["wheel", "touchstart"]) addEventListener(type, takeKeysBack, { passive: true });
