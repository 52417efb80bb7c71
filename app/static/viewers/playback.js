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
  #endMs;

  /**
   * `draw(timeMs)` is called for each frame while playing, and once after `refresh`.
   * The clock stops at `endMs`, and Play then starts it over.
   */
  constructor(card, draw, endMs = Infinity) {
    this.#draw = draw;
    this.#endMs = endMs;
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
    if (playing && this.timeMs >= this.#endMs) this.timeMs = 0;
    this.#playing = playing;
    this.#button.textContent = playing ? "Pause" : "Play";
    this.refresh();
  }

  rewind() {
    if (this.timeMs >= this.#endMs) this.setPlaying(true);
    this.timeMs = 0;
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
    if (this.#playing && this.#visible) this.timeMs += Math.min(now - (this.#lastFrame ?? now), LONGEST_STEP_MS);
    if (this.timeMs >= this.#endMs) this.holdAt(this.#endMs);
    const running = this.#playing && this.#visible;
    this.#lastFrame = running ? now : null;
    this.#draw(this.timeMs);
    this.#requested = false;
    if (running) this.refresh();
  }
}
