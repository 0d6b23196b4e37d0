// Opens every section for printing, in browsers whose style sheets cannot, and closes them after.
addEventListener("beforeprint", () => {
  const closed = [...document.querySelectorAll(".satisfice details:not([open])")];
  closed.forEach((section) => (section.open = true));
  const close = () => closed.forEach((section) => (section.open = false));
  addEventListener("afterprint", close, { once: true });
});
