// A classic script in the head, so that a page is never painted in the other theme first.
{
  const root = document.documentElement;
  addEventListener("click", ({ target }) => {
    if (!target.closest("[data-theme-switch]")) return;
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    root.dataset.theme = (root.dataset.theme ?? system) === "dark" ? "light" : "dark";
    if (root.dataset.theme === system) delete localStorage.theme;
    else localStorage.theme = root.dataset.theme;
  });
  if (localStorage.theme) root.dataset.theme = localStorage.theme;
}
