// An event's details, with its draft laid over them.

import { $, capital, element, options } from "./dom.js";
import * as drafts from "./drafts.js";
import { differing, same } from "./drafts.js";

const form = $("#form");
const fields = form.elements;
const TEXTS = ["text", "situation", "label", "severity", "camera_id", "camera", "before", "note"];
const OPTIONAL = ["collision_type", "light"];
const NUMBERS = ["start", "contact", "end", "x", "y"];
const PARTY = ["kind", "colour", "origin", "manoeuvre", "after"];

let choices, event, saved;

const id = () => event.entry.event_id;
const changed = () => form.dispatchEvent(new Event("input"));
const each = (names, value) => Object.fromEntries(names.map((name) => [name, value(name)]));
const kindOf = (situation) => choices.situations.find(({ name }) => name === situation)?.kind;

/** An event's fields as `values` would read them from the form. */
const savedIn = ({ form: details }) => ({
  ...each(TEXTS, (name) => details[name].replace(/\r\n?/g, "\n")),
  ...each([...OPTIONAL, ...NUMBERS, "ego"], (name) => details[name]),
  occurred_at: details.occurred_at?.slice(0, 19) ?? null,
  parties: details.parties.map((party) => each(PARTY, (name) => party[name] || null)),
});

const startOf = (shown) => ({ since: shown.history.at(-1)?.number ?? 0, revision: shown.entry.revision, title: shown.row.title });

export function offer(offered) {
  $("#camera-names").replaceChildren(...options(offered.cameras));
  if (same(offered.situations, choices?.situations)) return;
  choices = offered;
  const typed = event && values();
  const group = (kind) =>
    Object.assign(element("optgroup", {}, choices.situations.filter((one) => one.kind === kind).map((one) => new Option(one.heading, one.name))), { label: `${capital(kind)}s` });
  fields.situation.replaceChildren(group("accident"), group("hazard"));
  fields.collision_type.replaceChildren(new Option("Not known", ""), ...Object.entries(choices.collision_types).map(([value, text]) => new Option(text, value)));
  if (typed) fill(typed);
}

export const nameOf = (name) => choices.fields[name];

function partyRow(party) {
  const select = (label, empty, names) => element("select", { label }, empty && new Option(empty, ""), options(names));
  const controls = [
    select("Party", null, choices.parties),
    element("input", { label: "Colour", placeholder: "colour", maxLength: 40 }),
    element("input", { label: "Comes from", placeholder: "from", maxLength: 40 }),
    select("Just before", "before: ?", ["straight", "turning", "stopped"]),
    select("Afterwards", "after: ?", ["rests", "drives on"]),
  ];
  controls.forEach((control, place) => (control.value = party[PARTY[place]] ?? ""));
  const remove = () => (row.remove(), changed(), $("#add-party").focus());
  const row = element("div", {}, controls, element("button", { type: "button", className: "quiet", label: "Remove this party", onclick: remove }, "×"));
  return row;
}

/** Only what differs is written, so that the caret stays where someone is typing. */
function fill(wanted) {
  const outcomes = { [saved.severity]: event.worded.severity || "Not known", ...choices.outcomes };
  fields.severity.replaceChildren(...Object.entries(outcomes).map(([value, text]) => new Option(text, value)));
  if (!kindOf(wanted.situation) && !$(`[value="${CSS.escape(wanted.situation)}"]`, fields.situation)) fields.situation.append(...options([wanted.situation]));
  for (const [name, value] of Object.entries(differing(wanted, values()))) {
    if (name === "parties") $("#parties").replaceChildren(...value.map(partyRow));
    else if (name === "ego") fields.ego.checked = value;
    else if (fields[name]) fields[name].value = value ?? "";
  }
}

export const values = () => ({
  ...each(TEXTS, (name) => fields[name].value),
  ...each(OPTIONAL, (name) => fields[name].value || null),
  ...each(NUMBERS, (name) => (fields[name].value === "" ? null : Number(fields[name].value))),
  ego: fields.ego.checked,
  occurred_at: fields.occurred_at.value ? fields.occurred_at.value.padEnd(19, ":00") : null,
  parties: [...$("#parties").children].map(({ children }) => each(PARTY, (name) => children[PARTY.indexOf(name)].value.trim() || null)),
});

export const changes = () => differing(values(), saved);
export const clashes = () => drafts.clashes(drafts.read(id()), saved);
/** The event's times and place as they are being edited. */
export const marks = () => ({ ...values(), kind: kindOf(fields.situation.value) });
/** A half-typed number or date reads as empty, and must not be saved as that. */
export const halfTyped = () => [...fields].find((field) => field.validity?.badInput);

export function show(shown) {
  if (shown.entry.event_id !== event?.entry.event_id) form.reset();
  [event, saved] = [shown, savedIn(shown)];
  fill({ ...saved, ...drafts.read(id())?.values });
  $("#zone").textContent = shown.recording.zone ?? shown.when.match(/UTC.*/)?.[0] ?? "";
  $("fieldset", form).disabled = shown.entry.status === "signed off";
  changed();
}

/**
 * Gives a function to call with the event once the form as it is now has been saved. What has been typed in between
 * stays a draft, whichever event is open by then.
 */
export function sending() {
  const [sentId, sent] = [id(), values()];
  return (answer) => {
    const typed = sentId === id() ? values() : drafts.read(sentId)?.values ?? {};
    drafts.write(sentId, { ...startOf(answer), base: savedIn(answer), values: differing(differing(typed, sent), savedIn(answer)) });
  };
}

/** Settles a clash: the field takes this value, in full knowledge of what the log holds. */
export function resolve(name, value) {
  const draft = drafts.read(id());
  drafts.write(id(), { ...draft, base: { ...draft.base, [name]: saved[name] }, values: { ...draft.values, [name]: value } });
  show(event);
}

export const theirs = (name) => saved[name];

export function set(given) {
  if ($("fieldset", form).disabled) return;
  for (const [name, value] of Object.entries(given)) fields[name].value = Number(value.toFixed(3));
  changed();
}

/** Sets one of the three times, and moves the others as far as it takes to keep their order. */
export function setTime(name, time) {
  const order = ["start", "contact", "end"];
  const bound = (other) => (order.indexOf(other) < order.indexOf(name) ? Math.min : Math.max)(values()[other] ?? time, time);
  set(each(order, (other) => (other === name ? time : bound(other))));
}

form.addEventListener("input", () => {
  const [unsaved, draft] = [changes(), drafts.read(id())];
  const base = each(Object.keys(unsaved), (name) => (draft && name in draft.values ? draft.base?.[name] : saved[name]));
  drafts.write(id(), { ...startOf(event), ...draft, base, values: unsaved });
  $("#saving").hidden = !Object.keys(unsaved).length;
  const isAccident = kindOf(fields.situation.value) === "accident";
  fields.collision_type.parentElement.hidden = !isAccident;
  fields.severity.parentElement.hidden = !(isAccident && fields.ego.checked) && !event.worded.severity;
  fields.ego.parentElement.hidden = fields.camera.value === "fixed" && !fields.ego.checked;
  const clashing = clashes();
  for (const field of form.querySelectorAll("[name], [data-field]")) {
    const name = field.name ?? field.dataset.field;
    field.classList.toggle("unsaved", name in unsaved);
    field.classList.toggle("clashes", clashing.includes(name));
  }
});
$("#add-party").addEventListener("click", () => {
  $("#parties").append(partyRow({ kind: "car" }));
  $("#parties > :last-child select").focus();
  changed();
});
$("#discard").addEventListener("click", () => (drafts.write(id(), null), show(event)));
