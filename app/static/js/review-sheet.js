// The review form's questions: reading them, filling them in, and showing what they come to.

export const form = document.getElementById("review");
export const writeup = document.getElementById("writeup");
export const questions = [...form.querySelectorAll(".question")];

const points = questions.filter((question) => "point" in question.dataset);
const domains = questions.filter((question) => "domain" in question.dataset);
const choices = (question) => [...question.querySelectorAll('[type="radio"]')];
const answer = (question) => question.querySelector(":checked")?.value ?? null;
const note = (question) => question.querySelector("textarea");
const figure = (value, digits) => value.toLocaleString("en", { maximumFractionDigits: digits });
const counted = (list, noun) =>
  list.length && `${list.length} ${noun}${list.length === 1 ? "" : "s"}`;

function choose(question, value) {
  for (const choice of choices(question)) choice.checked = choice.value === value;
}

export function read() {
  return {
    writeup: writeup.value,
    ratings: domains.map((each) => ({ domain: each.dataset.domain, rating: answer(each) })),
    verdicts: points.map((each) => ({
      id: each.dataset.point,
      outcome: answer(each),
      note: note(each).value.trim() || null,
    })),
  };
}

export function fill({ writeup: text, ratings, verdicts }) {
  writeup.value = text;
  for (const each of domains)
    choose(each, ratings.find((rated) => rated?.domain === each.dataset.domain)?.rating);
  for (const each of points) {
    const verdict = verdicts.find((given) => given?.id === each.dataset.point);
    choose(each, verdict?.outcome);
    note(each).value = verdict?.note ?? "";
  }
}

// Says how far a draft had come, so that a reviewer can tell it from another.
export function describe({ savedAt, writeup: text, ratings, verdicts }) {
  const answers = [...ratings, ...verdicts].filter((each) => each?.rating ?? each?.outcome);
  const when = { dateStyle: "medium", timeStyle: "short" };
  return [
    savedAt && new Date(savedAt).toLocaleString("en", when),
    counted(answers, "answer"),
    counted(text.match(/\S+/g) ?? [], "word"),
  ]
    .filter(Boolean)
    .join(", ");
}

export function unanswered() {
  return [
    ...questions.filter((question) => !answer(question)),
    ...(writeup.value.trim() ? [] : [writeup]),
  ];
}

export function showTally() {
  showScore();
  showRating();
  const open = unanswered();
  const missing = [
    counted(
      open.filter((each) => points.includes(each)),
      "verdict",
    ),
    counted(
      open.filter((each) => domains.includes(each)),
      "rating",
    ),
    open.includes(writeup) && "the writeup",
  ].filter(Boolean);
  const button = form.querySelector("[data-missing]");
  button.textContent = missing.length ? `Missing: ${missing.join(", ")}` : "Nothing is missing";
  button.disabled = !missing.length;
}

// It adds up the weights that the API gave. The score that counts is the backend's.
function showScore() {
  const output = form.querySelector("[data-score]");
  if (!output) return;
  const passed = points.filter((point) => answer(point) === "PASS");
  const earned = passed.reduce((sum, point) => sum + Number(point.dataset.weight), 0);
  const total = Number(output.dataset.total);
  const share = Object.assign(document.createElement("b"), {
    textContent: `${figure((100 * earned) / total, 1)}%`,
  });
  output.replaceChildren(share, ` ${figure(earned, 2)} of ${figure(total, 2)} points`);
}

// Tiers are listed best first.
function showRating() {
  const output = form.querySelector("[data-rating]");
  const place = Math.max(
    ...domains.map((domain) => choices(domain).findIndex((choice) => choice.checked)),
  );
  const label = choices(domains[0])[place]?.closest("label");
  output.hidden = !label;
  output.className = `badge ${label?.className ?? ""}`;
  output.textContent = label?.querySelector("span").textContent ?? "";
}
