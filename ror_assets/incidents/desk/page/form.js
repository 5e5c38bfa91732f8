// An event's details. What is typed and not yet saved is a draft, which outlasts a reload and a refused edit.

import { $, element, options } from "./dom.js";

const form = $("#form");
const fields = form.elements;
const TEXTS = ["text", "kind", "severity", "camera_id", "camera", "before", "note"];
const NUMBERS = ["start", "contact", "end", "x", "y"];
const OWN_LABEL = "Another type…";

let choices, entry, saved, zone;

const draftKey = () => `draft ${choices.project} ${entry.event_id}`;
const same = (one, other) => JSON.stringify(one) === JSON.stringify(other);
const changed = () => form.dispatchEvent(new Event("input"));

export function offer(offered) {
  choices = offered;
  $("#cameras").replaceChildren(...options(choices.cameras));
}

function partyRow(party) {
  const kind = element("select", { label: "Party" }, options(choices.parties));
  kind.value = party.kind;
  const colour = element("input", { label: "Colour", placeholder: "colour", value: party.colour ?? "", maxLength: 40 });
  const origin = element("input", { label: "Comes from", placeholder: "from", value: party.origin ?? "", maxLength: 40 });
  const remove = () => (row.remove(), changed(), $("#add-party").focus());
  const button = element("button", { type: "button", className: "quiet", label: "Remove this party", onclick: remove }, "×");
  const row = element("div", {}, kind, colour, origin, button);
  return row;
}

function fill(details) {
  fields.label.replaceChildren(...options([...new Set([...choices.labels, details.label]), OWN_LABEL]));
  fields.severity.replaceChildren(...options([...new Set([...choices.severities, details.severity])]));
  for (const name of [...TEXTS, ...NUMBERS, "label"]) fields[name].value = details[name] ?? "";
  fields.ego.checked = details.ego;
  fields.occurred_at.value = details.occurred_at?.slice(0, 19) ?? "";
  zone = details.occurred_at?.match(/(Z|[+-]\d\d:\d\d)$/)?.[0] ?? "";
  $("#zone").textContent = zone && `(UTC${zone.replace("Z", "")})`;
  $("#parties").replaceChildren(...details.parties.map(partyRow));
}

export function values() {
  const parties = [...$("#parties").children].map(({ children: [kind, colour, origin] }) => ({
    kind: kind.value, colour: colour.value.trim() || null, origin: origin.value.trim() || null,
  }));
  return {
    ...Object.fromEntries(TEXTS.map((name) => [name, fields[name].value])),
    ...Object.fromEntries(NUMBERS.map((name) => [name, fields[name].value === "" ? null : Number(fields[name].value)])),
    label: fields.label.value === OWN_LABEL ? fields.own_label.value : fields.label.value,
    ego: fields.ego.checked,
    occurred_at: fields.occurred_at.value ? fields.occurred_at.value + zone : null,
    parties,
  };
}

export const changes = () => Object.fromEntries(Object.entries(values()).filter(([name, value]) => !same(value, saved[name])));

/** A half-typed number or date reads as empty, and must not be saved as that. */
export const halfTyped = () => [...fields].find((field) => field.validity?.badInput);

/** Gives whether a draft was put back that was typed before someone else's change. */
export function show(shown) {
  entry = shown;
  fill(entry.details);
  saved = values();
  const draft = JSON.parse(localStorage.getItem(draftKey()));
  if (draft) fill({ ...entry.details, ...draft.values });
  $("fieldset", form).disabled = entry.status === "signed off";
  changed();
  return Boolean(draft) && draft.revision !== entry.revision && Object.keys(changes()).length > 0;
}

/** Gives a function that drops this event's draft, whichever event is open by then. */
export function dropper() {
  const key = draftKey();
  return () => localStorage.removeItem(key);
}

export function set(given) {
  if ($("fieldset", form).disabled) return;
  for (const [name, value] of Object.entries(given)) fields[name].value = Number(value.toFixed(3));
  changed();
}

/** Sets one of the three times, and moves the others as far as it takes to keep their order. */
export function setTime(name, time) {
  const order = ["start", "contact", "end"];
  const bound = (other) => (order.indexOf(other) < order.indexOf(name) ? Math.min : Math.max)(values()[other] ?? time, time);
  set(Object.fromEntries(order.map((other) => [other, other === name ? time : bound(other)])));
}

form.addEventListener("input", () => {
  const unsaved = changes();
  const isDraft = Object.keys(unsaved).length > 0;
  if (isDraft) localStorage.setItem(draftKey(), JSON.stringify({ revision: entry.revision, values: unsaved }));
  else localStorage.removeItem(draftKey());
  $("#saving").hidden = !isDraft;
  fields.own_label.parentElement.hidden = fields.label.value !== OWN_LABEL;
  for (const field of form.querySelectorAll("[name], [data-field]")) {
    field.classList.toggle("unsaved", (field.name ?? field.dataset.field) in unsaved);
  }
});
$("#add-party").addEventListener("click", () => {
  $("#parties").append(partyRow({ kind: "car" }));
  $("#parties > :last-child select").focus();
  changed();
});
$("#discard").addEventListener("click", () => (dropper()(), show(entry)));
