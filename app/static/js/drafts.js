// An unfinished review. The server keeps it, and this browser does until the server has answered.

import { ask } from "./api.js";

const SAVE =
  "mutation ($runId: ID!, $draft: JSON) { saveDraft(runId: $runId, draft: $draft) { id } }";
const PAUSE_MS = 500;
const RETRY_MS = 5000;

// Any client may have saved a draft, in any form.
const isOurs = (draft) =>
  typeof draft?.savedAt === "number" &&
  typeof draft.writeup === "string" &&
  [draft.ratings, draft.verdicts].every(Array.isArray);

export class Drafts {
  #runId;
  #key;
  #report;
  #timer;
  #unsent = null;
  #sending = Promise.resolve();

  constructor({ runId, username }, report) {
    this.#runId = runId;
    this.#key = `draft:${username}:${runId}`;
    this.#report = report;
    addEventListener("pagehide", () => {
      if (this.#unsent)
        ask(SAVE, { runId, draft: this.#unsent }, { keepalive: true }).catch(() => {});
    });
  }

  newest(onServer) {
    const inBrowser = JSON.parse(localStorage.getItem(this.#key));
    return [onServer, inBrowser].filter(isOurs).sort((a, b) => b.savedAt - a.savedAt)[0];
  }

  keep(review) {
    this.#unsent = { ...review, savedAt: Date.now() };
    this.#sendAfter(PAUSE_MS);
    localStorage.setItem(this.#key, JSON.stringify(this.#unsent));
    this.#report("Saving the draft…");
  }

  // So that no save arrives after the review, and brings back a draft that it had cleared.
  async pause() {
    this.#unsent = null;
    await this.#sending;
  }

  forget() {
    localStorage.removeItem(this.#key);
  }

  async discard() {
    await this.pause();
    await ask(SAVE, { runId: this.#runId, draft: null });
    this.forget();
  }

  #sendAfter(wait) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => (this.#sending = this.#sending.then(() => this.#send())), wait);
  }

  async #send() {
    const draft = this.#unsent;
    if (!draft) return;
    try {
      await ask(SAVE, { runId: this.#runId, draft });
    } catch (refusal) {
      this.#report(`The draft is kept in this browser alone. ${refusal.message}`);
      return this.#sendAfter(RETRY_MS);
    }
    if (draft !== this.#unsent) return;
    this.#unsent = null;
    this.forget();
    this.#report("Draft saved.");
  }
}
