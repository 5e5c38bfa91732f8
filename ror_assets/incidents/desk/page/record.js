// What lies behind an event: the recording's other events, what the models said, and who changed what.

import { leadsTo } from "./address.js";
import { $, STATUSES, capital, element, named, percent, plural, seconds, stamp } from "./dom.js";

const NAMES = {
  text: "what happened", label: "type", before: "scene before", camera_id: "camera", camera: "mount", ego: "own vehicle",
  occurred_at: "date and time", x: "place across", y: "place down", regions: "regions to blur",
};
const ACTIONS = { undid: "undid a change", added: "added this event" };

function worded(name, value) {
  if (name === "parties") return value.map(named).join(", ") || "none";
  if (name === "regions") return plural(value.length, "region");
  if (["start", "contact", "end"].includes(name)) return seconds(value, 2);
  if (typeof value === "boolean") return value ? "yes" : "no";
  return (name === "occurred_at" ? stamp(value) : value?.toString()) || "nothing";
}

const difference = (name, before, after) =>
  element(
    "p",
    { className: "difference" },
    element("small", {}, capital(NAMES[name] ?? name)), " ",
    element("del", {}, worded(name, before)), " → ", element("ins", {}, worded(name, after)),
  );

export function changeItem({ who, action, at, before, after, undone }) {
  const names = Object.keys(before).filter((name) => name !== "listed" && (name !== "status" || action === "undid"));
  return element(
    "li",
    { className: undone ? "faded" : "" },
    element("b", {}, who), ` ${ACTIONS[action] ?? action}${undone ? " (undone)" : ""} `, element("small", {}, stamp(at)),
    action !== "added" && names.map((name) => difference(name, before[name], after[name])),
  );
}

function modelsSaid({ entry: { said, latest, details, confidence }, corrected }) {
  const account = (found) => `${capital(found.kind)} at ${seconds(found.contact)}. ${found.text}`;
  const lines = [said ? `${percent(confidence)} likely. ${account(said)}` : "They missed this event, and a person added it."];
  if (said && !latest) lines.push("The latest run does not find this event.");
  if (latest && (!said || account(latest) !== account(said))) lines.push(`The latest run says: ${account(latest)}`);
  return [...lines.map((line) => element("p", {}, line)), ...corrected.map((name) => difference(name, said[name], details[name]))];
}

export function show(recording, event) {
  const others = recording.events.filter((row) => row.event_id !== event?.entry.event_id).sort((a, b) => a.contact - b.contact);
  const link = (row) =>
    element("a", { ...leadsTo({ event: row.event_id }), className: row.kind }, `${seconds(row.contact)} · ${row.title} · ${STATUSES[row.status]}`);
  $("#siblings").hidden = !others.length;
  $("#siblings div").replaceChildren(...others.map(link));
  $("#models").hidden = !event;
  $("#history").hidden = !event?.history.length;
  if (!event) return;
  $("#models div").replaceChildren(...modelsSaid(event));
  $("#history ol").replaceChildren(...event.history.map(changeItem).reverse());
  $("#undo-here").hidden = !event.can_undo;
}
