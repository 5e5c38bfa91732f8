// Texts come from models and files, so they only ever reach the page through textContent.

const $ = (id) => document.getElementById(id);
const video = $("video");
const voteButtons = [...document.querySelectorAll("[data-side]")];
// Nobody reads a pair this fast, so a vote that comes sooner after the last one is a double press.
const SETTLE_MS = 400;

let rater = sessionStorage.getItem("rater");
let turn = null;
let waiting = false;
let prepared = null;
let settling = false;

function showScreen(name) {
  for (const screen of ["welcome", "pair", "finished"]) $(screen).hidden = screen !== name;
  $("standing").hidden = name === "welcome";
  if (name !== "pair") video.pause();
}

function complain(message) {
  $("problem").textContent = message;
  $("problem").hidden = !message;
}

function showState(message = "") {
  $("waiting").textContent = message;
  for (const button of voteButtons) button.disabled = waiting || settling;
}

function settle() {
  settling = true;
  setTimeout(() => {
    settling = false;
    showState($("waiting").textContent);
  }, SETTLE_MS);
}

async function post(path, fields) {
  const response = await fetch(path, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ rater, ...fields }),
    signal: AbortSignal.timeout(60_000),
  });
  return { status: response.status, body: await response.json() };
}

// The page moves on only when the server has answered, which it does after the vote is on disk.
async function ask(path, fields = {}) {
  if (waiting) return;
  waiting = true;
  showState(fields.side ? "Saving your vote…" : "Waiting for the server…");
  const unsaved = fields.side ? "Your vote may not be saved. " : "";
  try {
    let { status, body } = await post(path, fields);
    complain(status === 200 ? "" : (status === 409 ? "" : unsaved) + body.detail);
    if (status === 409) ({ status, body } = await post("api/turn", {}));
    if (status !== 200) return;
    if (fields.side) settle();
    show(body);
  } catch {
    complain(`${unsaved}The server does not answer. Try again when it is running.`);
  } finally {
    waiting = false;
    showState();
    if (!turn) welcome();
  }
}

function show(next) {
  turn = next;
  sessionStorage.setItem("rater", rater);
  $("leave").textContent = rater;
  $("progress").max = turn.total;
  $("progress").value = turn.done;
  $("count").textContent = `${turn.done} of ${turn.total} done`;
  $("back").disabled = !turn.previous;
  showScreen(turn.pair ? "pair" : "finished");
  // A button that kept the focus would turn the next Enter into a vote.
  document.activeElement.blur();
  if (!turn.pair) return;
  const { a, b, clip, question, vote } = turn.pair;
  $("question").textContent = question;
  $("lines").replaceChildren(...a.map((line, place) => row(line, b[place])));
  for (const button of voteButtons) button.setAttribute("aria-pressed", button.dataset.side === vote);
  if (video.getAttribute("src") !== `clips/${clip}` || video.error) {
    $("loading").textContent = "Preparing the clip…";
    video.src = `clips/${clip}`;
  }
  scrollTo(0, 0);
}

function row(a, b) {
  const label = Object.assign(document.createElement("th"), { scope: "row", textContent: a.label });
  const element = document.createElement("tr");
  element.className = a.prose ? "prose" : a.value === b.value ? "" : "differs";
  element.append(label, cell(a), cell(b));
  return element;
}

function cell({ value, time, pieces }) {
  const element = Object.assign(document.createElement("td"), { dir: "auto" });
  element.append(...(pieces.length ? pieces : [[value, time]]).map(([text, at]) => (at === null ? text : link(text, at))));
  return element;
}

function link(text, time) {
  const button = Object.assign(document.createElement("button"), { className: "seek", textContent: text });
  button.onclick = () => {
    video.pause();
    video.currentTime = time;
    // Or the next Space would press this button again, and not play.
    button.blur();
  };
  return button;
}

function welcome() {
  turn = null;
  sessionStorage.removeItem("rater");
  showScreen("welcome");
  $("name").select();
}

const play = () => video.play().catch(() => {});
const vote = (side) => turn.pair && !settling && ask("api/vote", { pair: turn.pair.token, side });
const back = () => turn.previous && ask("api/turn", { pair: turn.previous });
const keys = {
  a: () => vote("A"), 1: () => vote("A"),
  b: () => vote("B"), 2: () => vote("B"),
  t: () => vote("Tie"), 3: () => vote("Tie"),
  u: back,
  " ": () => (video.paused ? play() : video.pause()),
  arrowleft: () => (video.currentTime -= 1),
  arrowright: () => (video.currentTime += 1),
  r: () => { video.currentTime = 0; play(); },
  s: () => (video.playbackRate = video.playbackRate === 1 ? 0.25 : 1),
};

// Captured, so that a focused video does not act on the same key again.
addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  const pressesButton = key === " " && event.target instanceof HTMLButtonElement;
  if (!turn || !Object.hasOwn(keys, key) || pressesButton || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  event.stopPropagation();
  // A held key must not vote on pairs that nobody has read.
  if (!event.repeat || key.startsWith("arrow")) keys[key]();
}, true);

for (const button of voteButtons) button.onclick = (event) => event.detail < 2 && vote(button.dataset.side);
$("back").onclick = back;
$("leave").onclick = welcome;
$("welcome").onsubmit = (event) => {
  event.preventDefault();
  rater = $("name").value.trim();
  ask("api/turn");
};

video.onerror = () => ($("loading").textContent = "The clip did not load. Reload the page to try again.");
video.onloadeddata = () => {
  $("loading").textContent = "";
  // Asking for one byte makes the server transcode the next clip while this one is watched.
  if (turn?.next_clip && turn.next_clip !== prepared) {
    prepared = turn.next_clip;
    fetch(`clips/${prepared}`, { headers: { Range: "bytes=0-0" }, cache: "no-store" }).catch(() => {});
  }
};

if (rater) ask("api/turn");
else welcome();
