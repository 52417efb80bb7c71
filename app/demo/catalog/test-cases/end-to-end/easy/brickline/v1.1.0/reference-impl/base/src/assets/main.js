"use strict";

const STEP_SECONDS = 1 / 120;
const STEERING = { ArrowLeft: -1, KeyA: -1, ArrowRight: 1, KeyD: 1 };

const canvas = document.getElementById("game");
const pen = canvas.getContext("2d");
const timeLimit = Number(canvas.dataset.timeLimit);
const held = new Set();
let game = newGame(timeLimit);
let clock = performance.now();
let shown = "";

function press(code) {
  if (code === "KeyP") togglePause(game);
  if (code === "Space" && game.phase === "over") game = newGame(timeLimit);
  else if (code === "Space" && ["title", "serve"].includes(game.phase)) launch(game);
  // A tap shorter than a frame still moves the paddle.
  if (code in STEERING) advance(game, STEERING[code], STEP_SECONDS);
}

function show() {
  const state = JSON.stringify(game);
  if (state === shown) return;
  shown = state;
  paint(pen, game);
  Object.assign(canvas.dataset, {
    phase: game.phase,
    paddleX: Math.round(game.paddleX),
    score: game.score,
    best: game.best,
    lives: game.lives,
    bricks: game.bricks.length,
  });
}

function frame(now) {
  const steering = Math.sign([...held].reduce((sum, code) => sum + STEERING[code], 0));
  // A hidden tab gets no frames, and must not catch up on its return.
  for (clock = Math.max(clock, now - 100); clock < now; clock += 1000 * STEP_SECONDS) {
    advance(game, steering, STEP_SECONDS);
  }
  show();
  requestAnimationFrame(frame);
}

addEventListener("keydown", (event) => {
  if (event.code in STEERING) held.add(event.code);
  if (event.code === "Space" || event.code.startsWith("Arrow")) event.preventDefault();
  if (!event.repeat) press(event.code);
  show();
});
addEventListener("keyup", (event) => held.delete(event.code));
addEventListener("blur", () => held.clear());
frame(clock);
