// Keeps unsaved work in sight: what others did since a draft began, the fields that clash, and drafts left behind.

import { current, leadsTo } from "./address.js";
import { $, element } from "./dom.js";
import * as drafts from "./drafts.js";
import * as form from "./form.js";
import { changeItem } from "./record.js";

const PROSE = ["text", "before", "note"];
/** Why a change was not saved, by event, where its author had moved on by then. */
const failures = new Map();

function clashItem(event, name) {
  const [mine, theirs] = [form.values()[name], form.theirs(name)];
  const choice = (text, value) => element("button", { type: "button", onclick: () => form.resolve(name, value()) }, text);
  const both = () => `${theirs}\n${form.values()[name]}`;
  return element(
    "li",
    {},
    element("b", {}, `${form.nameOf(name)} now reads: `),
    element("q", {}, event.worded[name] || "nothing"),
    element("div", {}, choice("Keep mine", () => form.values()[name]), choice("Take theirs", () => theirs), PROSE.includes(name) && mine && theirs && choice("Keep both", both)),
  );
}

export function showChanges(event) {
  const draft = event && drafts.read(event.entry.event_id);
  const clashes = draft ? form.clashes() : [];
  $("#meanwhile").hidden = !draft || (draft.revision === event.entry.revision && !clashes.length);
  if ($("#meanwhile").hidden) return;
  const changes = event.history.filter(({ number }) => number > (draft.since ?? 0)).map(changeItem);
  $("#meanwhile ol").replaceChildren(...(changes.length ? changes : [element("li", {}, "A new run changed this event.")]));
  $("#clashes").replaceChildren(...clashes.map((name) => clashItem(event, name)));
  const isLocked = event.entry.status === "signed off";
  $("#meanwhile > p").textContent = isLocked
    ? "It is signed off. Reopen it to save what you typed."
    : clashes.length ? "You changed the same fields. Choose for each before you save." : "Nothing clashes: saving keeps both their changes and yours.";
}

export function showLeft() {
  failures.delete(current().event);
  const left = new Map([...drafts.all().map((id) => [id, drafts.read(id).title ?? id]), ...failures]);
  left.delete(current().event);
  $("#left").hidden = !left.size;
  $("#left span").replaceChildren(...[...left].map(([id, text]) => element("a", leadsTo({ view: "", camera: "", event: id, recording: "" }), text)));
}

export function fail(id, text) {
  failures.set(id, text);
  showLeft();
}

for (const type of ["drafted", "storage", "popstate"]) addEventListener(type, showLeft);
