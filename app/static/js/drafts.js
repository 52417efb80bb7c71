// An unfinished review. The backend keeps it, and this browser does until the backend has answered.
// Work that gives way to other work is set aside in the browser, from where it can be brought back.

import { ask } from "./api.js";
import * as rules from "./draft-rules.js";
import { DraftStorage } from "./draft-storage.js";

const DECLARED = "$runId: ID!, $author: String, $treeDigest: String, $draftRevision: Int";
const GIVEN = "runId: $runId, author: $author, treeDigest: $treeDigest";
const SAVE = `mutation (${DECLARED}, $draft: JSON) {
  saveDraft(${GIVEN}, draft: $draft, baseRevision: $draftRevision) { id }
}`;
const SUBMIT = `mutation (${DECLARED}, $review: ReviewInput!, $baseRevision: Int) {
  submitReview(
    ${GIVEN}, review: $review, baseRevision: $baseRevision, draftRevision: $draftRevision
  ) { revision }
}`;
const STATE = `query ($runId: ID!) {
  viewer { username }
  run(id: $runId) {
    artifacts { digest }
    myDraft myDraftRevision myDraftTreeDigest
    myReview { revision writeup ratings { domain rating } verdicts { id: verdictId outcome note } }
  }
}`;
const PAUSE_MS = 500;
const RETRY_MS = 5000;
const PATIENCE_MS = 20_000;

export class Draft {
  work;
  run;
  // One of "none", "restored", "saving", "saved" and "unsent".
  status = "none";
  // Why the latest save failed.
  refusal = null;
  isInBrowser = true;

  #page;
  #onChange;
  #unsent;
  #aside;
  #tab = rules.newId();
  #timer;
  #saving = null;

  constructor({ run, ...page }, onChange) {
    this.run = run;
    this.#page = { ...page, treeDigest: rules.digestOf(run) };
    this.#onChange = onChange;
    this.#unsent = new DraftStorage("draft", page.username);
    this.#aside = new DraftStorage("draft-aside", page.username);
    addEventListener("online", () => this.#saveAfter(0));
    addEventListener("beforeunload", (event) => {
      if (this.#isUnsent && !this.isInBrowser) event.preventDefault();
    });
    addEventListener("pagehide", () => {
      if (this.#isUnsent && !this.conflict) this.#askToSave({ keepalive: true }).catch(() => {});
    });
  }

  get conflict() {
    return rules.findConflict(this.work, this.run, this.#page);
  }

  get setAside() {
    return this.#aside.list(this.#page.runId);
  }

  get #isUnsent() {
    return ["saving", "unsent"].includes(this.status);
  }

  // Starts from what an earlier page could not send, or else from what the backend has.
  open() {
    const left = this.#unsent.list(this.#page.runId);
    for (const { work } of left) work.id ??= rules.newId();
    const resumed = left.find(({ work }) => rules.isCurrent(work, this.run));
    for (const entry of left) if (entry !== resumed) this.#putAside(entry.work);
    this.#openSaved();
    if (resumed) {
      const { id, follows = [] } = resumed.work;
      this.#change({ ...resumed.work, follows: [...follows, id] });
    }
    if (this.isInBrowser) for (const { key } of left) localStorage.removeItem(key);
  }

  edit(changes) {
    this.#change({ ...this.work, ...changes, id: rules.newId(), savedAt: Date.now() });
  }

  discard() {
    this.#replaceWork(rules.freshWork(this.run, this.#page));
  }

  bringBack(key) {
    const { work } = this.setAside.find((entry) => entry.key === key);
    const renewed = { id: rules.newId(), baseRevision: rules.revisionOf(this.run) };
    this.#replaceWork({ ...work, ...renewed });
    localStorage.removeItem(key);
  }

  // Settles the conflict in favour of this page's work.
  keepMine() {
    const { conflict, run } = this;
    if (conflict === "unplayed") this.edit({ treeDigest: this.#page.treeDigest });
    if (conflict === "review") this.edit({ baseRevision: rules.revisionOf(run) });
    if (conflict === "draft") {
      this.#putAside(rules.savedWork(run));
      this.edit({ follows: [rules.draftIdOf(run)] });
    }
  }

  // Settles the conflict in favour of what the backend has.
  takeNewer() {
    this.#putAside(this.work);
    this.#unsent.remove(this.#page.runId, this.#tab);
    this.#openSaved();
  }

  // It waits for no save. The backend refuses one that arrives after the review.
  async submit(review) {
    clearTimeout(this.#timer);
    this.#saving?.abort();
    const submitting = (this.#saving = new AbortController());
    try {
      await this.#send(submitting, (options) => {
        const { baseRevision } = this.work;
        return ask(SUBMIT, this.#variables({ review, baseRevision }), options);
      });
    } catch (refusal) {
      this.#saving = null;
      this.#saveAfter(0);
      throw refusal;
    }
    this.status = "none";
    this.#unsent.remove(this.#page.runId, this.#tab);
    for (const { key } of this.setAside) localStorage.removeItem(key);
  }

  #openSaved() {
    const saved = rules.savedWork(this.run);
    if (saved && rules.isCurrent(saved, this.run)) {
      this.work = saved;
    } else {
      this.#putAside(saved);
      this.work = { ...rules.freshWork(this.run, this.#page), follows: saved?.follows ?? [] };
    }
    this.#report(this.work.id ? "restored" : "none");
  }

  #replaceWork(work) {
    this.#putAside(this.work);
    this.#change({ ...work, follows: this.work.follows });
  }

  #putAside(work) {
    if (work?.id) this.#aside.put(this.#page.runId, work.id, work);
  }

  #change(work) {
    this.work = work;
    this.#keepInBrowser();
    this.#saveAfter(PAUSE_MS);
    this.#report(this.refusal || this.conflict ? "unsent" : "saving", this.refusal);
  }

  #keepInBrowser() {
    try {
      if (this.work.id) this.#unsent.put(this.#page.runId, this.#tab, this.work);
      else this.#unsent.remove(this.#page.runId, this.#tab);
      this.isInBrowser = true;
    } catch {
      this.isInBrowser = false;
    }
  }

  #report(status, refusal = null) {
    Object.assign(this, { status, refusal });
    this.#onChange();
  }

  #saveAfter(wait) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#save(), wait);
  }

  async #save() {
    if (this.#saving || !this.#isUnsent || this.conflict) return;
    const saving = (this.#saving = new AbortController());
    let saved;
    try {
      saved = await this.#send(saving, (options) => this.#askToSave(options));
    } catch (refusal) {
      if (saving.signal.aborted) return;
      this.#saving = null;
      this.#saveAfter(RETRY_MS);
      return this.#report("unsent", this.conflict ? null : refusal);
    }
    this.#saving = null;
    this.run = { ...this.run, ...saved };
    const savedId = saved.myDraft?.id;
    if (savedId !== this.work.id) return this.#saveAfter(0);
    this.work.follows = savedId ? [savedId] : [];
    this.#unsent.remove(this.#page.runId, this.#tab);
    this.#report(savedId ? "saved" : "none");
  }

  // Returns the backend's state after the save.
  async #askToSave(options) {
    const { follows, ...work } = this.work;
    const draft = work.id ? work : null;
    const variables = this.#variables({ draft });
    // The save may be stored although its answer never comes.
    if (draft && !follows.includes(work.id)) this.work.follows = [...follows, work.id];
    this.#keepInBrowser();
    await ask(SAVE, variables, options);
    const { draftRevision, treeDigest } = variables;
    return { myDraft: draft, myDraftRevision: draftRevision + 1, myDraftTreeDigest: treeDigest };
  }

  #variables(more) {
    const { runId, username: author, treeDigest } = this.#page;
    return { runId, author, treeDigest, draftRevision: this.run.myDraftRevision, ...more };
  }

  // After a CONFLICT it reads what has changed, and tries again if that would lose nothing.
  async #send(controller, request) {
    const signal = AbortSignal.any([controller.signal, AbortSignal.timeout(PATIENCE_MS)]);
    for (;;) {
      try {
        return await request({ signal });
      } catch (refusal) {
        if (refusal.code !== "CONFLICT") throw refusal;
        const { viewer, run } = await ask(STATE, { runId: this.#page.runId }, { signal });
        if (viewer?.username !== this.#page.username) throw refusal;
        const hasMoved = run.myDraftRevision !== this.run.myDraftRevision;
        this.run = run;
        if (this.conflict || !hasMoved) throw refusal;
      }
    }
  }
}
