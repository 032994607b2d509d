// Steps through the planes of a volume: shows the one image of a .pb-depth block that its slider points at.
document.addEventListener("input", ({ target }) => {
  const block = target.closest(".pb-depth");
  if (!block) return;
  block.querySelectorAll("img").forEach((image, at) => {
    image.style.display = at === Number(target.value) ? "block" : "none";
  });
});
