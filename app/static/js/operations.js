// The mutations that forms name in data-operation. A form's fields are the variables.

import { ask, Refusal } from "./api.js";

const reload = () => location.reload();
const runPath = (id) => `/runs/${encodeURIComponent(id)}`;
const onRun = (call, types = "") => `mutation ($runId: ID!${types}) { ${call} { __typename } }`;

function reloading(query) {
  return (variables) => ask(query, variables).then(reload);
}

function handOver(dialogId, username, secret) {
  const dialog = document.getElementById(dialogId);
  const field = dialog.querySelector("input");
  field.value = secret;
  dialog.querySelector("[data-subject]").textContent = username;
  dialog.addEventListener("close", reload);
  dialog.showModal();
  field.select();
}

async function nextRunToReview({ caseSlug }) {
  const query = "mutation ($caseSlug: String) { run: nextRunToReview(caseSlug: $caseSlug) { id } }";
  const { run } = await ask(query, { caseSlug });
  const search = new URLSearchParams(caseSlug && { case: caseSlug });
  const path = run ? `/queue/${encodeURIComponent(run.id)}` : "/queue";
  location.assign(search.size ? `${path}?${search}` : path);
}

// Numbers keep their digits, of which JavaScript's own would lose some past 2^53.
function parseRecord(text) {
  const exactly = (_, value, { source }) =>
    typeof value === "number" ? JSON.rawJSON(source) : value;
  try {
    return JSON.parse(text, exactly);
  } catch (error) {
    throw new Refusal({ message: `The record is not valid JSON: ${error.message}` });
  }
}

export const OPERATIONS = {
  nextRunToReview,

  async skipRun({ caseSlug, ...variables }) {
    await ask(onRun("skipRun(runId: $runId, author: $author)", ", $author: String"), variables);
    await nextRunToReview({ caseSlug });
  },

  async publishRuns({ runIds }) {
    await ask("mutation ($runIds: [ID!]!) { publishRuns(runIds: $runIds) { id } }", { runIds });
    const search = new URLSearchParams(runIds.map((id) => ["run", id]));
    location.assign(
      runIds.length === 1 ? `${runPath(runIds[0])}/release` : `/publications?${search}`,
    );
  },

  async previewRun({ runId }) {
    await ask(onRun("previewRun(runId: $runId)"), { runId });
    location.assign(`${runPath(runId)}/release`);
  },

  async amendRun({ runId, record: text, reason }) {
    const record = parseRecord(text);
    // The API goes by the record's id, so another one would amend another run.
    if (record?.id !== runId) throw new Refusal({ message: `The id must stay \`${runId}\`.` });
    const query = `mutation ($record: JSON!, $reason: String!) {
      amendRun(record: $record, reason: $reason) { id }
    }`;
    await ask(query, { record, reason }).then(reload);
  },

  async reconcile() {
    const { reconcile } = await ask("mutation { reconcile { id } }");
    location.assign(`/surfaces?reconciliation=${reconcile.id}`);
  },

  withdrawRun: reloading(
    onRun("withdrawRun(runId: $runId, reason: $reason)", ", $reason: String!"),
  ),
  withdrawUntracked: reloading(
    onRun("withdrawUntracked(runId: $runId, reason: $reason)", ", $reason: String!"),
  ),
  redactRun: reloading(onRun("redactRun(runId: $runId, secrets: [$secret])", ", $secret: String!")),
  dismissRun: reloading(onRun("dismissRun(runId: $runId, reason: $reason)", ", $reason: String")),
  restoreRun: reloading(onRun("restoreRun(runId: $runId)")),
  pruneRuns: reloading("mutation ($runIds: [ID!]!) { pruneRuns(runIds: $runIds) { id } }"),
  retractReview: reloading(
    onRun(
      "retractReview(runId: $runId, reason: $reason, author: $author)",
      ", $reason: String!, $author: String",
    ),
  ),
  excludeReview: reloading(
    onRun(
      "excludeReview(runId: $runId, reviewer: $reviewer, reason: $reason)",
      ", $reviewer: String!, $reason: String!",
    ),
  ),
  restoreReview: reloading(
    onRun("restoreReview(runId: $runId, reviewer: $reviewer)", ", $reviewer: String"),
  ),

  async createAccount({ username, role }) {
    const create = (call) =>
      ask(`mutation ($username: String!, $role: Role!) { ${call} }`, { username, role });
    if (role === "DRIVER") {
      const answer = await create("createAccount(username: $username, role: $role) { secret }");
      handOver("new-token", username, answer.createAccount.secret);
    } else {
      const { link } = await create("link: inviteAccount(username: $username, role: $role)");
      handOver("new-link", username, link);
    }
  },

  async issueToken({ username }) {
    const query =
      "mutation ($username: String!) { issued: issueToken(username: $username) { secret } }";
    handOver("new-token", username, (await ask(query, { username })).issued.secret);
  },

  async issueSignInLink({ username }) {
    const query = "mutation ($username: String!) { link: issueSignInLink(username: $username) }";
    handOver("new-link", username, (await ask(query, { username })).link);
  },

  revokeAccess: reloading(
    "mutation ($username: String!) { revokeAccess(username: $username) { username } }",
  ),
  revokeToken: reloading("mutation ($id: ID!) { revokeToken(id: $id) { id } }"),
  closeAccount: reloading(
    "mutation ($username: String!) { closeAccount(username: $username) { closed } }",
  ),
};
