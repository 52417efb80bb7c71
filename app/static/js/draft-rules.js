// Which work the review form starts from, and what it may replace. `run` is the backend's state.
//
// A piece of work is a review's answers, with:
//   id            new after every change, and missing until the first
//   follows       the ids of the drafts that it grew out of, which alone it may replace
//   baseRevision  the revision of the submitted review that it began from
//   treeDigest    the files that it is about

export const digestOf = (run) => run.artifacts?.digest ?? "";
export const revisionOf = (run) => run.myReview?.revision ?? 0;
export const draftIdOf = (run) => run.myDraft?.id ?? `revision-${run.myDraftRevision}`;
export const newId = () => crypto.getRandomValues(new Uint32Array(2)).join("-");

// Any client may have saved a draft, in any form.
export function savedWork(run) {
  const draft = run.myDraft;
  const isReadable =
    typeof draft?.writeup === "string" && [draft.ratings, draft.verdicts].every(Array.isArray);
  if (!isReadable) return null;
  const id = draftIdOf(run);
  return { baseRevision: 0, ...draft, id, follows: [id], treeDigest: run.myDraftTreeDigest ?? "" };
}

// The submitted review or, with none, the verdicts of the run's scripts.
export function freshWork(run, { automated, treeDigest }) {
  const { writeup = "", ratings = [], verdicts = automated } = run.myReview ?? {};
  return { writeup, ratings, verdicts, follows: [], baseRevision: revisionOf(run), treeDigest };
}

// A draft that began before the latest submission never takes the submitted review's place.
export const isCurrent = (work, run) => work.baseRevision === revisionOf(run);

// Names what the reviewer has to decide before the work can be sent, if anything.
export function findConflict(work, run, page) {
  if (digestOf(run) !== page.treeDigest) return "replaced";
  if (work.treeDigest !== page.treeDigest) return "unplayed";
  if (!isCurrent(work, run)) return "review";
  if (run.myDraft !== null && !work.follows.includes(draftIdOf(run))) return "draft";
  return null;
}
