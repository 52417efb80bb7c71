// Plays a sprite sheet's sequences from the frames that the page lists.

import { Playback } from "./playback.js";

export function startSheet(element) {
  const listed = [...element.querySelectorAll("img[data-frame]")];
  const images = new Map(listed.map((image) => [image.dataset.frame, image]));
  const cards = [...element.querySelectorAll("[data-frames]")];
  const redraws = cards.map((card) => playSequence(card, images));
  element.addEventListener("load", () => redraws.forEach((redraw) => redraw()), { capture: true });
}

function playSequence(card, images) {
  const frames = card.dataset.frames.split(",");
  const frameMs = 1000 / card.dataset.fps;
  const slider = card.querySelector("input");
  let shown = null;

  const playback = new Playback(card, (timeMs) => {
    const step = Math.floor(timeMs / frameMs) % frames.length;
    if (step === shown) return;
    shown = step;
    const image = images.get(frames[step]);
    const label = `Frame ${frames[step]}${image ? "" : " is missing"}`;
    paint(card.querySelector("canvas"), image);
    slider.value = step;
    slider.ariaValueText = card.querySelector(".viewer-value").textContent = label;
  });
  slider.addEventListener("input", () => playback.holdAt((slider.valueAsNumber + 0.5) * frameMs));

  return () => {
    shown = null;
    playback.refresh();
  };
}

function paint(canvas, image) {
  const isLoaded = image?.complete && image.naturalWidth > 0;
  // Setting the height clears the canvas too.
  canvas.height = isLoaded ? (canvas.width * image.naturalHeight) / image.naturalWidth : canvas.height;
  if (!isLoaded) return;
  const context = canvas.getContext("2d");
  context.imageSmoothingEnabled = false;
  context.drawImage(image, 0, 0, canvas.width, canvas.height);
}
