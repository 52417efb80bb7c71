// The GraphQL API, with the session cookie as the token.

export const NO_ANSWER = "The backend did not answer. Check your connection and try again.";

export class Refusal extends Error {
  constructor({ message, extensions = {} }) {
    super(message);
    this.code = extensions.code;
    this.details = extensions.details ?? [];
    this.summary = extensions.summary;
  }
}

export async function ask(query, variables, { keepalive = false, signal } = {}) {
  let answer;
  try {
    const body = JSON.stringify({ query, variables });
    const headers = { "content-type": "application/json" };
    const request = { method: "POST", headers, body, keepalive, signal };
    answer = await (await fetch("/graphql", request)).json();
  } catch {
    throw new Refusal({ message: NO_ANSWER });
  }
  if (!answer.errors) return answer.data;
  const refusal = new Refusal(answer.errors[0]);
  if (refusal.code === "UNAUTHENTICATED") {
    refusal.message = "Your session has ended.";
    dispatchEvent(new Event("session-ended"));
  }
  throw refusal;
}

// Sets the element's text, with what stands between backticks as code.
export function showMessage(element, text) {
  const code = (textContent) => Object.assign(document.createElement("code"), { textContent });
  const parts = text.split(/`([^`\n]+)`/);
  element.replaceChildren(...parts.map((part, index) => (index % 2 ? code(part) : part)));
}

const unpunctuated = (text) => text.replaceAll(":", "").replace(/\.$/, "");

export function showRefusal(form, refusal) {
  const first = refusal.summary ?? refusal.message;
  const isNew = (detail) => !unpunctuated(first).endsWith(unpunctuated(detail));
  const lines = [first, ...(refusal.details ?? []).filter(isNew)];
  const fault = form.querySelector(".fault");
  showMessage(fault, lines.join("\n"));
  if (refusal.code !== "UNAUTHENTICATED") return;
  // An open dialog covers the page's own button.
  fault.append(" ", document.querySelector("#session button").cloneNode(true));
}
