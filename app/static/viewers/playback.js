// A clock with a pause button, which runs only while its viewer is on screen.

const reducedMotion = matchMedia("(prefers-reduced-motion: reduce)");
// A tab that comes back from the background goes on where it was.
const LONGEST_STEP_MS = 250;

export class Playback {
  timeMs = 0;
  #playing = false;
  #visible = false;
  #requested = false;
  #lastFrame = null;
  #button;
  #draw;

  /** `draw(timeMs)` is called for each frame while playing, and once after `refresh`. */
  constructor(card, draw) {
    this.#draw = draw;
    this.#button = card.querySelector("[data-play]");
    this.#button.addEventListener("click", () => this.setPlaying(!this.#playing));
    reducedMotion.addEventListener("change", ({ matches }) => matches && this.setPlaying(false));
    new IntersectionObserver((entries) => {
      this.#visible = entries.at(-1).isIntersecting;
      this.refresh();
    }).observe(card);
    this.setPlaying(!reducedMotion.matches);
  }

  setPlaying(playing) {
    this.#playing = playing;
    this.#button.textContent = playing ? "Pause" : "Play";
    this.refresh();
  }

  holdAt(timeMs) {
    this.timeMs = timeMs;
    this.setPlaying(false);
  }

  refresh() {
    if (this.#requested || !this.#visible) return;
    this.#requested = true;
    requestAnimationFrame((now) => this.#tick(now));
  }

  #tick(now) {
    const running = this.#playing && this.#visible;
    if (running) this.timeMs += Math.min(now - (this.#lastFrame ?? now), LONGEST_STEP_MS);
    this.#lastFrame = running ? now : null;
    this.#draw(this.timeMs);
    this.#requested = false;
    if (running) this.refresh();
  }
}
