const clips = [...document.querySelectorAll("article")];
const buttons = [...document.querySelectorAll(".filters button")];
const search = document.querySelector(".filters input");
const texts = clips.map((clip) =>
  [...clip.querySelectorAll(".searched")].map((part) => part.textContent).join(" ").toLowerCase(),
);
let kind = "";

function filter() {
  const words = search.value.toLowerCase().split(/\s+/);
  clips.forEach((clip, place) => {
    const wanted = !kind || clip.classList.contains(kind);
    clip.hidden = !(wanted && words.every((word) => texts[place].includes(word)));
  });
  buttons.forEach((button) => button.setAttribute("aria-pressed", button.dataset.show === kind));
  document.querySelector(".empty").hidden = clips.some((clip) => !clip.hidden);
}

for (const button of buttons) {
  button.addEventListener("click", () => {
    kind = button.dataset.show;
    filter();
  });
}
search.addEventListener("input", filter);
