// The list of items. Only one page of it is in the document at a time, and all data enters as text nodes.
"use strict";

const PAGE = 50;
const data = JSON.parse(document.getElementById("data").textContent);
const strips = new Map(data.strips.map((strip) => [strip.video, strip]));
const measured = new Map(data.facts.map(({ video, facts }) => [video, facts]));
const isJudged = data.items.some((item) => item.verdict);
const byId = (id) => document.getElementById(id);
const words = (name) => name.replaceAll("_", " ");
const groundText = (ground) => (Object.hasOwn(data.grounds, ground) ? data.grounds[ground] : words(ground));
const fixed = (score) => (score === null ? "" : score.toFixed(3));

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

const chip = (tone, text) => element("span", `chip ${tone}`, text);

function textBlock(className, ...children) {
  return Object.assign(element("p", `text ${className}`, ...children), { dir: "auto" });
}

const rivals = (item) => item.candidates.filter((each) => !each.baseline);
const scored = (candidates) => candidates.map((each) => each.score).filter((score) => score !== null);

// Where nothing was judged, it is the models' mean.
function scoreOf(item) {
  if (item.verdict) return item.verdict.score;
  const scores = scored(rivals(item));
  return scores.length ? scores.reduce((sum, score) => sum + score) / scores.length : null;
}

// How much better the best candidate scored than the submitted answer, before any edit. An unreadable answer counts 0.
function loss(item) {
  const submitted = item.candidates.find((each) => each.picked) ?? item.verdict;
  return submitted ? Math.max(0, ...scored(rivals(item)).map((score) => score - (submitted.score ?? 0))) : 0;
}

function searchText(item) {
  const offered = item.candidates.flatMap((each) => [each.answer, each.trace]);
  item.text ??= [item.id, item.video, item.question, item.gold, item.verdict?.answer, ...offered].join("\n").toLowerCase();
  return item.text;
}

const ONLY = {
  "": () => true,
  overruled: (item) => item.verdict && item.verdict.winner !== item.verdict.expected,
  missed: (item) => loss(item) > 0,
  flagged: (item) => item.findings.length > 0,
  apart: (item) => new Set(rivals(item).map((each) => each.score)).size > 1,
  blind: (item) => item.candidates.some((each) => each.system === "blind" && each.score > (scoreOf(item) ?? 0)),
  unseen: (item) => (item.verdict ? [item.verdict] : rivals(item)).some((each) => !each.sawVideo),
};

// Items without a score come last in either order.
const ORDER = {
  "": () => 0,
  lowest: (item) => scoreOf(item) ?? Number.MAX_VALUE,
  highest: (item) => -(scoreOf(item) ?? -Number.MAX_VALUE),
  loss: (item) => -loss(item),
};

const FACETS = {
  subset: (item) => item.subset,
  task: (item) => item.task,
  winner: (item) => item.verdict?.winner,
  ground: (item) => item.verdict?.ground,
};

function filmstrip(strip) {
  const image = Object.assign(element("img", ""), { src: strip.image });
  image.alt = image.title = `${strip.times.length} of the ${strip.seen} frames that the model saw`;
  const times = strip.times.map((time) => element("span", "", element("b", "", `${time.toFixed(1)} s`)));
  const figure = element("figure", "strip", image, element("div", "", ...times));
  figure.style.setProperty("--aspect", strip.aspect);
  return element("div", "reel", figure);
}

function factsCard(facts) {
  const rows = facts.map(({ start, end, text, confidence }) => element(
    "li", "",
    element("span", "time", `${start.toFixed(1)}–${end.toFixed(1)} s`),
    element("span", "", text),
    element("span", "soft", `${Math.round(100 * confidence)}% sure`),
  ));
  const list = element("ul", "");
  rows.forEach((each) => list.append(each));
  const heading = element("summary", "", element("h3", "", "Measured in the video"));
  return Object.assign(element("details", "measured", heading, list), { open: true });
}

function answerCard(tone, heading, given, ...notes) {
  const about = element("div", "about", element("h3", "", heading), ...notes, element("b", "score", fixed(given.score)));
  const text = given.answer ? textBlock("", given.answer) : textBlock("soft", "No answer");
  return element("div", `answer ${tone}`, about, text);
}

function verdictCard(verdict) {
  return answerCard(
    "submitted", "Submitted", verdict,
    chip("submitted", words(verdict.winner)),
    element("span", "", groundText(verdict.ground)),
    verdict.winner !== verdict.expected && chip("warn", `overruled ${words(verdict.expected)}`),
    ...verdict.edits.map((edit) => chip("edit", words(edit))),
    !verdict.sawVideo && chip("bad", "without video"),
  );
}

function candidateCard(candidate) {
  return answerCard(
    candidate.baseline ? "baseline" : "specialist", candidate.system, candidate,
    candidate.picked && chip("submitted", "picked"),
    candidate.confidence !== null && `${Math.round(100 * candidate.confidence)}% sure`,
    candidate.finish !== "stop" && chip("bad", candidate.finish === "length" ? "cut off" : candidate.finish),
  );
}

function traceCard(candidate) {
  // Splitting on a group leaves the tags and times in the odd places.
  const pieces = candidate.trace.split(/(<\/?[a-z_]+>|<\d+\.\d+ seconds>)/).map((piece, place) =>
    place % 2 ? element("span", piece.endsWith(" seconds>") ? "time" : "tag", piece) : piece);
  const text = textBlock("");
  pieces.forEach((piece) => text.append(piece));
  const heading = element("summary", "", element("h3", "", `Trace of ${candidate.system}`));
  return Object.assign(element("details", "trace", heading, text), { open: !candidate.baseline });
}

function detail(item) {
  const cards = (baseline) => {
    const own = item.candidates.filter((each) => each.baseline === baseline);
    return own.length > 0 && element("div", "answers", ...own.map(candidateCard));
  };
  const gold = item.gold && answerCard("good", "Gold", { answer: item.gold, score: null });
  return [
    element("div", "about", chip("policy", words(item.task)), isJudged && chip("plain", item.subset), `${item.video} · ${item.id}`),
    isJudged && item.subset !== "holdout" && textBlock("soft", data.subsets[item.subset]),
    strips.has(item.video) && filmstrip(strips.get(item.video)),
    textBlock("question", item.question),
    ...item.findings.map((found) => element("div", "about", chip("warn", words(found.defect)), found.words)),
    element("div", "answers", gold, item.verdict && verdictCard(item.verdict)),
    cards(false),
    measured.has(item.video) && factsCard(measured.get(item.video)),
    ...item.candidates.filter((each) => each.trace).map(traceCard),
    cards(true),
  ].filter(Boolean);
}

const form = document.querySelector(".filters");
const controls = [...form.elements];
let matches = [];
let current = 0;
const pageStart = () => current - (current % PAGE);

function row(item, place) {
  const about = [item.task, item.verdict?.winner, isJudged && item.subset !== "holdout" && item.subset].filter(Boolean).map(words).join(" · ");
  const button = element(
    "button", "",
    element("small", "", about),
    element("b", "", fixed(scoreOf(item))),
    element("span", "asked", item.question.slice(0, 200)),
    // The end of a long path tells videos apart, so its start is what gets cut off.
    element("small", "video", element("bdi", "", item.video)),
  );
  button.addEventListener("click", () => {
    select(place);
    // On a narrow screen the item lies below the list.
    if (byId("detail").offsetTop > byId("list").offsetTop) byId("detail").scrollIntoView();
  });
  return button;
}

function select(place, changed = false) {
  const before = pageStart();
  current = Math.max(0, Math.min(place, matches.length - 1));
  const start = pageStart();
  const page = matches.slice(start, start + PAGE);
  if (changed || start !== before) {
    byId("list").replaceChildren(...page.map((item, offset) => row(item, start + offset)));
    byId("list").scrollTop = 0;
  }
  [...byId("list").children].forEach((button, offset) => button.setAttribute("aria-current", start + offset === current));
  const [first, last, all] = [start + 1, start + page.length, matches.length].map((n) => n.toLocaleString("en"));
  byId("count").textContent = page.length ? `${first}–${last} of ${all}` : "0 items";
  byId("previous").disabled = start === 0;
  byId("next").disabled = start + PAGE >= matches.length;
  byId("detail").replaceChildren(...(page.length ? detail(matches[current]) : [textBlock("soft", "No item matches.")]));
  byId("detail").scrollTop = 0;
  remember();
}

// Kept in the browser's history, so that Back and Reload return to the same list and the same item.
function remember() {
  history.replaceState({ current, values: controls.map((control) => control.value) }, "");
}

function filter(place = 0) {
  const terms = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const wanted = Object.entries(FACETS).map(([id, facet]) => [facet, byId(id).value]).filter(([, value]) => value);
  const key = ORDER[byId("order").value];
  matches = data.items
    .filter(ONLY[byId("only").value])
    .filter((item) => wanted.every(([facet, value]) => facet(item) === value))
    .filter((item) => terms.every((term) => searchText(item).includes(term)))
    .map((item) => [key(item), item])
    .sort((one, other) => one[0] - other[0])
    .map(([, item]) => item);
  select(place, true);
}

for (const [id, facet] of Object.entries(FACETS)) {
  const values = [...new Set(data.items.map(facet))].filter(Boolean).sort();
  byId(id).append(...values.map((value) => new Option(id === "ground" ? groundText(value) : words(value), value)));
  byId(id).hidden = id !== "task" && !isJudged;
}
form.addEventListener("input", () => filter());
form.addEventListener("submit", (event) => event.preventDefault());
addEventListener("hashchange", remember);
byId("previous").addEventListener("click", () => select(pageStart() - PAGE));
byId("next").addEventListener("click", () => select(pageStart() + PAGE));
byId("list").addEventListener("keydown", (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return;
  event.preventDefault();
  select(current + step);
  byId("list").children[current % PAGE].focus();
});

const saved = history.state;
controls.forEach((control, place) => {
  control.value = saved?.values[place] ?? "";
  // The report may have been made again since, without that choice.
  if (control.selectedIndex < 0) control.value = "";
});
filter(saved?.current);
