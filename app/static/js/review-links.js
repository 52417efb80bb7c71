// Nothing that a reviewer opens beside the game leaves the page, which would end the game.

const dialog = document.getElementById("proof");

addEventListener("click", (event) => {
  const link = event.target.closest(":is(.questions, .viewer, .prose) a");
  if (!link) return;
  link.target = "_blank";
  const image = link.querySelector("img");
  if (!image || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  dialog.querySelector("h2").textContent = image.alt;
  dialog.querySelector("figure").replaceChildren(image.cloneNode());
  dialog.showModal();
});
