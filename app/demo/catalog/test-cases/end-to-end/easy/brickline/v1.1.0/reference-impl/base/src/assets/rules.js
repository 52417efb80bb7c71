"use strict";

const FIELD = { width: 800, height: 500, top: 52 };
const PADDLE = { width: 112, height: 12, y: 458, speed: 620 };
const BRICK = { width: 64, height: 18, gap: 6, columns: 10, rows: 5, left: 53, top: 92 };
const BALL = { radius: 7, speed: 330 };
const storage = openStorage();

function openStorage() {
  try {
    return localStorage;
  } catch {
    // A browser that blocks third-party cookies denies storage to a framed game.
    return { getItem() {}, setItem() {} };
  }
}

function newGame(timeLimit) {
  const game = {
    phase: "title",
    level: 1,
    score: 0,
    lives: 3,
    best: Number(storage.getItem("brickline.best")) || 0,
    timeLimit,
    timeLeft: timeLimit,
    paddleX: FIELD.width / 2,
    bricks: newWall(),
    trail: [],
    sparks: [],
  };
  holdBall(game);
  return game;
}

function newWall() {
  return Array.from({ length: BRICK.rows * BRICK.columns }, (_, index) => {
    const row = Math.floor(index / BRICK.columns);
    const x = BRICK.left + (index % BRICK.columns) * (BRICK.width + BRICK.gap);
    return { row, x, y: BRICK.top + row * (BRICK.height + BRICK.gap) };
  });
}

function holdBall(game) {
  game.ball = { x: game.paddleX, y: PADDLE.y - BALL.radius - 1, dx: 0, dy: 0 };
  game.trail = [];
}

function aim(game, angle) {
  const speed = BALL.speed + 45 * (game.level - 1);
  game.ball.dx = Math.sin(angle) * speed;
  game.ball.dy = -Math.cos(angle) * speed;
}

function launch(game) {
  game.phase = "playing";
  aim(game, 0.3);
}

function togglePause(game) {
  if (game.phase === "playing") game.phase = "paused";
  else if (game.phase === "paused") game.phase = "playing";
}

function advance(game, steering, seconds) {
  if (game.phase === "paused") return;
  moveSparks(game, seconds);
  if (game.phase === "over") return;
  movePaddle(game, steering, seconds);
  if (game.phase !== "playing") return holdBall(game);
  moveBall(game, seconds);
  if (game.timeLimit) runClock(game, seconds);
}

function movePaddle(game, steering, seconds) {
  const half = PADDLE.width / 2;
  const wanted = game.paddleX + steering * PADDLE.speed * seconds;
  game.paddleX = Math.max(half, Math.min(FIELD.width - half, wanted));
}

function moveBall(game, seconds) {
  const { ball } = game;
  ball.x += ball.dx * seconds;
  ball.y += ball.dy * seconds;
  game.trail = [...game.trail.slice(-23), { x: ball.x, y: ball.y }];
  if (ball.x < BALL.radius) ball.dx = Math.abs(ball.dx);
  if (ball.x > FIELD.width - BALL.radius) ball.dx = -Math.abs(ball.dx);
  if (ball.y < FIELD.top + BALL.radius) ball.dy = Math.abs(ball.dy);
  const offset = (ball.x - game.paddleX) / (PADDLE.width / 2 + BALL.radius);
  const level = Math.abs(ball.y - PADDLE.y) < BALL.radius;
  if (ball.dy > 0 && level && Math.abs(offset) <= 1) aim(game, offset * 1.05);
  const brick = game.bricks.find((candidate) => touches(ball, candidate));
  if (brick) strike(game, brick);
  if (ball.y > FIELD.height + BALL.radius) loseBall(game);
}

function touches(ball, brick) {
  const across = Math.abs(ball.x - brick.x - BRICK.width / 2) - BRICK.width / 2;
  const down = Math.abs(ball.y - brick.y - BRICK.height / 2) - BRICK.height / 2;
  return Math.hypot(Math.max(across, 0), Math.max(down, 0)) < BALL.radius;
}

function strike(game, brick) {
  const { ball } = game;
  const across = ball.x - brick.x - BRICK.width / 2;
  const down = ball.y - brick.y - BRICK.height / 2;
  if (Math.abs(across) - BRICK.width / 2 > Math.abs(down) - BRICK.height / 2) {
    ball.dx = Math.sign(across) * Math.abs(ball.dx);
  } else {
    ball.dy = Math.sign(down) * Math.abs(ball.dy);
  }
  game.bricks = game.bricks.filter((other) => other !== brick);
  game.score += 10 * (BRICK.rows - brick.row);
  keepBest(game);
  burst(game, brick);
  if (!game.bricks.length) {
    Object.assign(game, { phase: "serve", level: game.level + 1, bricks: newWall() });
  }
}

function keepBest(game) {
  game.best = Math.max(game.best, game.score);
  storage.setItem("brickline.best", game.best);
}

function loseBall(game) {
  game.lives -= 1;
  game.phase = game.lives ? "serve" : "over";
}

function runClock(game, seconds) {
  game.timeLeft = Math.max(0, game.timeLeft - seconds);
  if (!game.timeLeft) game.phase = "over";
}

function burst(game, brick) {
  for (let count = 0; count < 18; count += 1) {
    game.sparks.push({
      x: brick.x + Math.random() * BRICK.width,
      y: brick.y + Math.random() * BRICK.height,
      dx: (Math.random() - 0.5) * 240,
      dy: (Math.random() - 0.6) * 220,
      life: 1,
      row: brick.row,
    });
  }
}

function moveSparks(game, seconds) {
  for (const spark of game.sparks) {
    spark.x += spark.dx * seconds;
    spark.y += spark.dy * seconds;
    spark.dy += 520 * seconds;
    spark.life -= 1.3 * seconds;
  }
  game.sparks = game.sparks.filter((spark) => spark.life > 0);
}
