// The drafts that this browser holds: those that the backend does not have yet, and those that are
// set aside. Each has a key of its own, so that two tabs never write over each other.

export class DraftStorage {
  #prefix;

  // `shelf` is "draft" or "draft-aside".
  constructor(shelf, username) {
    this.#prefix = `${shelf}:${username}:`;
  }

  // Returns `{ runId, key, work }` for each draft of a run, or of every run, newest first.
  list(runId) {
    return Object.keys(localStorage)
      .filter((key) => key.startsWith(this.#prefix))
      .map((key) => ({ key, runId: key.slice(this.#prefix.length).split(":")[0] }))
      .filter((entry) => !runId || entry.runId === runId)
      .map((entry) => ({ ...entry, work: JSON.parse(localStorage.getItem(entry.key)) }))
      .sort((a, b) => b.work.savedAt - a.work.savedAt);
  }

  put(runId, name, work) {
    localStorage.setItem(`${this.#prefix}${runId}:${name}`, JSON.stringify(work));
  }

  remove(runId, name) {
    localStorage.removeItem(`${this.#prefix}${runId}:${name}`);
  }
}
