// The box under a chapter's title opens or folds all of its code at once.
document.addEventListener("change", ({ target }) => {
  if (!target.matches(".pb-code")) return;
  document.querySelectorAll(".cell details.above-input").forEach((fold) => (fold.open = target.checked));
});
