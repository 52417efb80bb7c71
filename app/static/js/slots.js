// Fills the slots that templates/parts/slots.html leaves. A value is never read as HTML.

export function filled(template, view) {
  const copy = template.content.cloneNode(true);
  fill(copy, view);
  return copy;
}

function fill(fragment, view) {
  for (const slot of fragment.querySelectorAll("[data-text]")) {
    slot.textContent = view[slot.dataset.text];
  }
  for (const slot of fragment.querySelectorAll("[data-set]")) {
    for (const [attribute, name] of slot.dataset.set.split(" ").map((each) => each.split("="))) {
      slot.setAttribute(attribute, view[name]);
    }
  }
  for (const inner of fragment.querySelectorAll("template")) {
    if (!inner.dataset.each) fill(inner.content, view);
    else inner.replaceWith(...[view[inner.dataset.each] ?? []].flat().map((v) => filled(inner, v)));
  }
}
