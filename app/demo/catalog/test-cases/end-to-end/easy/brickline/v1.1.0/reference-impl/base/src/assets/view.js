"use strict";

const ROW_COLORS = ["#ff5d8f", "#ff9248", "#ffd54a", "#4be3a5", "#4cb8ff"];
const INK = "#f2f5ff";
const MUTED = "#9aa6d6";
const ACCENT = "#7de3ff";

function paint(pen, game) {
  pen.setTransform(2, 0, 0, 2, 0, 0);
  paintSky(pen);
  for (const brick of game.bricks) paintBrick(pen, brick);
  for (const spark of game.sparks) {
    dot(pen, spark.x, spark.y, 2.2, ROW_COLORS[spark.row], spark.life);
  }
  paintBall(pen, game);
  const left = game.paddleX - PADDLE.width / 2;
  slab(pen, left - 4, PADDLE.y - 4, PADDLE.width + 8, PADDLE.height + 8, 10, `${ACCENT}26`);
  slab(pen, left, PADDLE.y, PADDLE.width, PADDLE.height, 6, ACCENT);
  paintStatus(pen, game);
  paintMessage(pen, game);
}

function paintSky(pen) {
  const sky = pen.createLinearGradient(0, 0, 0, FIELD.height);
  sky.addColorStop(0, "#0c1130");
  sky.addColorStop(1, "#251650");
  slab(pen, 0, 0, FIELD.width, FIELD.height, 0, sky);
  for (let star = 1; star < 70; star += 1) {
    const x = (star * star * 37) % FIELD.width;
    dot(pen, x, (star * 131) % FIELD.height, 0.6 + (star % 3) * 0.3, INK, 0.15 + (star % 4) * 0.1);
  }
}

function paintBrick(pen, { x, y, row }) {
  slab(pen, x - 2, y - 2, BRICK.width + 4, BRICK.height + 4, 6, `${ROW_COLORS[row]}24`);
  slab(pen, x, y, BRICK.width, BRICK.height, 4, ROW_COLORS[row]);
  slab(pen, x + 3, y + 2, BRICK.width - 6, 4, 2, "#ffffff55");
}

function paintBall(pen, { ball, trail }) {
  trail.forEach(({ x, y }, index) => {
    const share = index / trail.length;
    dot(pen, x, y, BALL.radius * share, ACCENT, share * 0.22);
  });
  dot(pen, ball.x, ball.y, BALL.radius + 5, INK, 0.12);
  dot(pen, ball.x, ball.y, BALL.radius, INK, 1);
}

function paintStatus(pen, game) {
  slab(pen, 0, 0, FIELD.width, FIELD.top, 0, "#070a18cc");
  slab(pen, 0, FIELD.top - 1, FIELD.width, 1, 0, "#ffffff22");
  const readings = [["SCORE", game.score], ["BEST", game.best], ["LEVEL", game.level]];
  if (game.timeLimit) readings.push(["TIME", Math.ceil(game.timeLeft)]);
  readings.forEach(([label, value], index) => {
    write(pen, label, 53 + index * 110, 19, 10, MUTED, "left");
    write(pen, value, 53 + index * 110, 40, 19, INK, "left");
  });
  for (let life = 0; life < 3; life += 1) {
    dot(pen, 697 + life * 22, 27, 6, ROW_COLORS[0], life < game.lives ? 1 : 0.2);
  }
}

function paintMessage(pen, game) {
  const [heading, hint] = {
    title: ["BRICKLINE", "← → move   ·   Space launch   ·   P pause"],
    serve: ["", "Space to launch"],
    playing: ["", ""],
    paused: ["PAUSED", "P to go on"],
    over: ["GAME OVER", `${game.score} points   ·   Space to play again`],
  }[game.phase];
  write(pen, heading, FIELD.width / 2, 318, 54, INK, "center");
  write(pen, hint, FIELD.width / 2, 356, 16, MUTED, "center");
  write(pen, "SAMPLE DATA", FIELD.width - 12, FIELD.height - 10, 9, MUTED, "right");
}

function slab(pen, x, y, width, height, radius, fill) {
  pen.fillStyle = fill;
  pen.beginPath();
  pen.roundRect(x, y, width, height, radius);
  pen.fill();
}

function dot(pen, x, y, radius, fill, alpha) {
  pen.globalAlpha = alpha;
  slab(pen, x - radius, y - radius, 2 * radius, 2 * radius, radius, fill);
  pen.globalAlpha = 1;
}

function write(pen, text, x, y, size, fill, align) {
  pen.font = `700 ${size}px system-ui, sans-serif`;
  pen.letterSpacing = `${size / 12}px`;
  pen.textAlign = align;
  pen.fillStyle = fill;
  pen.fillText(text, x, y);
}
