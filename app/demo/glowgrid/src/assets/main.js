"use strict";

const SIDE = 4;
const ARROWS = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -SIDE, ArrowDown: SIDE };

const grid = document.getElementById("game");
const lamps = Array.from({ length: SIDE * SIDE }, (_, index) => {
  const lamp = grid.appendChild(document.createElement("button"));
  lamp.ariaLabel = `Lamp ${index + 1}`;
  lamp.ariaPressed = "false";
  lamp.addEventListener("click", () => play(index));
  return lamp;
});
let moves = 0;

function flip(index) {
  const column = index % SIDE;
  const cross = [index, index - SIDE, index + SIDE];
  if (column > 0) cross.push(index - 1);
  if (column < SIDE - 1) cross.push(index + 1);
  for (const lamp of cross.map((place) => lamps[place]).filter(Boolean)) {
    lamp.ariaPressed = String(lamp.ariaPressed === "false");
  }
}

function play(index) {
  flip(index);
  moves += 1;
  show();
}

function show() {
  const lit = lamps.filter((lamp) => lamp.ariaPressed === "true").length;
  const goal = lit ? "Put out every lamp." : "Solved!";
  document.getElementById("status").textContent = `${goal} Moves: ${moves}`;
  Object.assign(grid.dataset, { lit, moves });
}

addEventListener("keydown", (event) => {
  if (!(event.code in ARROWS)) return;
  event.preventDefault();
  const here = lamps.indexOf(document.activeElement);
  lamps[here < 0 ? 0 : here + ARROWS[event.code]]?.focus();
});
[2, 5, 15].forEach(flip);
show();
