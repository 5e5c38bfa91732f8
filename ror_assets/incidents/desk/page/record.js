// What lies behind an event: its parties' paths, the recording's other events, what the models said, and who changed what.

import { leadsTo } from "./address.js";
import { $, STATUSES, element, percent, seconds, stamp } from "./dom.js";

const ACTIONS = { undid: "undid a change", added: "added this event" };

const difference = ({ name, before, after }) =>
  element("p", { className: "difference" }, element("small", {}, name), " ", element("del", {}, before), " → ", element("ins", {}, after));

export const changeItem = ({ who, action, at, differences, undone }) =>
  element(
    "li",
    { className: undone ? "faded" : "" },
    element("b", {}, who), ` ${ACTIONS[action] ?? action}${undone ? " (undone)" : ""} `, element("small", {}, stamp(at)),
    differences.map(difference),
  );

function modelsSaid({ entry, accounts: { said, latest }, corrections }) {
  const lines = [said ? `${percent(entry.confidence)} likely. ${said}` : "They missed this event, and a person added it."];
  if (said && !latest) lines.push("The latest run does not find this event.");
  if (latest && latest !== said) lines.push(`The latest run says: ${latest}`);
  return [...lines.map((line) => element("p", {}, line)), ...corrections.map(difference)];
}

function showPaths({ entry, paths }) {
  const [still, drawing] = $("#paths div").children;
  still.src = `thumbnails/${entry.event_id}?large=true&at=${entry.details.contact}`;
  drawing.src = `paths/${entry.event_id}?revision=${entry.revision}`;
  const key = ({ name, colour }) => element("span", {}, element("i", { style: { background: colour } }), name);
  $("#paths p").replaceChildren(...paths.map(key), element("small", {}, "As the models tracked them, from dot to arrow."));
}

export function show(recording, event) {
  const others = recording.events.filter((row) => row.event_id !== event?.entry.event_id).sort((a, b) => a.contact - b.contact);
  const link = (row) =>
    element("a", { ...leadsTo({ event: row.event_id }), className: row.kind }, `${seconds(row.contact)} · ${row.title} · ${STATUSES[row.status]}`);
  $("#siblings").hidden = !others.length;
  $("#siblings div").replaceChildren(...others.map(link));
  $("#paths").hidden = !event?.paths.length || event.entry.evidence_deleted;
  $("#models").hidden = !event;
  $("#history").hidden = !event?.history.length;
  if (!event) return;
  if (!$("#paths").hidden) showPaths(event);
  $("#models div").replaceChildren(...modelsSaid(event));
  $("#history ol").replaceChildren(...event.history.map(changeItem).reverse());
  $("#undo-here").hidden = !event.can_undo;
}
