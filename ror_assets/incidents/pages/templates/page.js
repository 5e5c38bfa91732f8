const clips = [...document.querySelectorAll("article")];
const buttons = [...document.querySelectorAll(".filters button")];
const search = document.querySelector(".filters input");
const names = clips.map((clip) => clip.querySelector("h2").textContent.toLowerCase());
const CRASH = /^(crash|collision|collide|accident)(e?s|e?d)?$/;
let kind = "";

function filter() {
  const words = search.value.toLowerCase().replace(/\b(night|day)[- ]?time\b/g, "$1").split(/\s+/);
  // A calm clip's text may well say "no collision".
  const holds = (place, word) =>
    names[place].includes(word) ||
    (CRASH.test(word) ? clips[place].classList.contains("accident") : clips[place].dataset.words.includes(word));
  clips.forEach((clip, place) => {
    const wanted = !kind || clip.classList.contains(kind);
    clip.hidden = !(wanted && words.every((word) => holds(place, word)));
  });
  buttons.forEach((button) => button.setAttribute("aria-pressed", button.dataset.show === kind));
  document.querySelector(".empty").hidden = clips.some((clip) => !clip.hidden);
}

// The filter is kept in the address, so that Back and a reload find it again.
function choose(chosen) {
  kind = chosen;
  history.replaceState(null, "", `#${new URLSearchParams({ show: kind, search: search.value })}`);
  filter();
  scrollTo(0, 0);
}

function restore() {
  const kept = new URLSearchParams(location.hash.slice(1));
  kind = buttons.some((button) => button.dataset.show === kept.get("show")) ? kept.get("show") : "";
  search.value = kept.get("search") ?? "";
  filter();
}

for (const button of buttons) button.addEventListener("click", () => choose(button.dataset.show));
search.addEventListener("input", () => choose(kind));
addEventListener("hashchange", restore);
addEventListener("pageshow", restore);
restore();

const missing = (link) =>
  `${decodeURI(link.split("#")[0])} is missing: copy the folder out/evidence along with this page.`;

const player = document.querySelector("dialog");
const video = player.querySelector("video");
const problem = player.querySelector(".problem");
document.addEventListener("click", (event) => {
  const link = event.target.closest("a.play, h2 a[href]");
  if (!link || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  player.querySelector("b").textContent = link.closest("article").querySelector("h2").textContent;
  problem.hidden = true;
  video.hidden = false;
  video.src = link.getAttribute("href");
  player.showModal();
});
video.addEventListener("error", () => {
  problem.textContent = missing(video.getAttribute("src"));
  problem.hidden = false;
  video.hidden = true;
});
player.addEventListener("close", () => video.pause());

function explain(image) {
  const note = Object.assign(document.createElement("span"), { className: "lost" });
  note.textContent = "Frame missing: copy the folder out/evidence along with this page.";
  image.closest("a").replaceWith(note);
}
for (const image of document.images) {
  if (image.complete && image.currentSrc && !image.naturalWidth) queueMicrotask(() => explain(image));
  else image.addEventListener("error", () => explain(image));
}
