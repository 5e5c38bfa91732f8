// The list of items. Only one page of it is in the document at a time, and all data enters as text nodes.
"use strict";

const PAGE = 50;
const data = JSON.parse(document.getElementById("data").textContent);
const strips = new Map(data.strips.map((strip) => [strip.video, strip]));
const byId = (id) => document.getElementById(id);
const words = (name) => name.replaceAll("_", " ");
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

const scoreOf = (item) => item.verdict?.score ?? null;

// How much better the best specialist scored than the one that was picked.
function loss(item) {
  const rivals = item.candidates.filter((each) => !each.baseline && each.score !== null);
  const picked = rivals.find((each) => each.system === item.verdict?.winner)?.score ?? scoreOf(item);
  return picked === null ? 0 : Math.max(0, ...rivals.map((each) => each.score - picked));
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
  unseen: (item) => item.verdict && !item.verdict.sawVideo,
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
};

function filmstrip(strip) {
  const image = Object.assign(element("img", ""), { src: strip.image });
  image.alt = image.title = `${strip.times.length} of the ${strip.seen} frames that the model saw`;
  const times = strip.times.map((time) => element("span", "", element("b", "", `${time.toFixed(1)} s`)));
  const figure = element("figure", "strip", image, element("div", "", ...times));
  figure.style.maxWidth = `${Math.round(strip.aspect * 220)}px`;
  return figure;
}

function answerCard(tone, heading, given, ...notes) {
  const facts = element("div", "facts", element("h3", "", heading), ...notes, element("b", "score", fixed(given.score)));
  const text = given.answer ? textBlock("", given.answer) : textBlock("soft", "No answer");
  return element("div", `answer ${tone}`, facts, text);
}

function verdictCard(verdict) {
  return answerCard(
    "submitted", "Verdict", verdict,
    chip("submitted", words(verdict.winner)),
    element("span", "", words(verdict.ground)),
    verdict.winner !== verdict.expected && chip("warn", `overruled ${words(verdict.expected)}`),
    ...verdict.edits.map((edit) => chip("edit", words(edit))),
    !verdict.sawVideo && chip("bad", "without video"),
  );
}

function candidateCard(candidate, verdict) {
  return answerCard(
    candidate.baseline ? "baseline" : "specialist", words(candidate.system), candidate,
    candidate.system === verdict?.winner && chip("submitted", "picked"),
    candidate.finish !== "stop" && chip("bad", candidate.finish === "length" ? "cut off" : candidate.finish),
  );
}

function traceCard(candidate) {
  // Splitting on a group leaves the tags and times in the odd places.
  const pieces = candidate.trace.split(/(<\/?[a-z_]+>|<\d+\.\d+ seconds>)/).map((piece, place) =>
    place % 2 ? element("span", piece.endsWith(" seconds>") ? "time" : "tag", piece) : piece);
  const text = textBlock("");
  pieces.forEach((piece) => text.append(piece));
  const heading = element("summary", "", element("h3", "", `Trace of ${words(candidate.system)}`));
  return Object.assign(element("details", "trace", heading, text), { open: !candidate.baseline });
}

function detail(item) {
  const cards = (baseline) => {
    const own = item.candidates.filter((each) => each.baseline === baseline);
    return own.length > 0 && element("div", "answers", ...own.map((each) => candidateCard(each, item.verdict)));
  };
  const gold = item.gold && answerCard("good", "Gold", { answer: item.gold, score: null });
  return [
    element("div", "facts", chip("policy", words(item.task)), chip("plain", item.subset), `${item.video} · ${item.id}`),
    strips.has(item.video) && filmstrip(strips.get(item.video)),
    textBlock("question", item.question),
    ...item.findings.map((found) => element("div", "facts", chip("warn", words(found.defect)), found.words)),
    element("div", "answers", gold, item.verdict && verdictCard(item.verdict)),
    cards(false),
    ...item.candidates.filter((each) => each.trace).map(traceCard),
    cards(true),
  ].filter(Boolean);
}

let matches = [];
let current = 0;
const pageStart = () => current - (current % PAGE);

function row(item, place) {
  const about = [item.task, item.verdict?.winner].filter(Boolean).map(words).join(" · ");
  const button = element(
    "button", "",
    element("small", "", about),
    element("b", "", fixed(scoreOf(item))),
    element("span", "asked", item.question.slice(0, 200)),
  );
  button.addEventListener("click", () => select(place));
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
}

function filter() {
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
  select(0, true);
}

for (const [id, facet] of Object.entries(FACETS)) {
  const values = [...new Set(data.items.map(facet))].filter(Boolean).sort();
  byId(id).append(...values.map((value) => new Option(words(value), value)));
}
document.querySelector(".filters").addEventListener("input", filter);
byId("previous").addEventListener("click", () => select(pageStart() - PAGE));
byId("next").addEventListener("click", () => select(pageStart() + PAGE));
byId("list").addEventListener("keydown", (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return;
  event.preventDefault();
  select(current + step);
  byId("list").children[current % PAGE].focus();
});
filter();
