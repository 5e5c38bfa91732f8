// The open event or recording, and all that can be done to it.

import { current, go } from "./address.js";
import { $, NO_TIME, STATUSES, chipClass, clamp, element, percent, say, seconds, stamp } from "./dom.js";
import * as form from "./form.js";
import * as list from "./list.js";
import { Player } from "./player.js";
import * as record from "./record.js";
import { get, latestOnly } from "./server.js";
import * as sending from "./sending.js";
import * as unsaved from "./unsaved.js";

export const player = new Player($("#player"));

const TOAST_LASTS = 6000;
const LEAD_IN = 2;
const getOpened = latestOnly();
/** What is on the screen. While the next is being fetched both are null, so that no key acts on an event unseen. */
let event = null, recording = null;
/** This tab's edits that can be undone, the latest last. */
const undoable = [];
/** The time at which the next thing to be opened waits, as it shows the recording that is being watched. */
let place = null, toastTimer;

const isShown = (id) => event?.entry.event_id === id;

export const openEvent = () => event;
export const isOpen = () => Boolean(recording);
export const isMarking = () => $("#mark").getAttribute("aria-pressed") === "true";

export async function open() {
  const { event: id, recording: digest, at } = current();
  const waitAt = place;
  event = recording = place = null;
  setMarking(false);
  if (!id && !digest) {
    $("#case").hidden = true;
    return player.close();
  }
  $("#case").inert = true;
  const found = await getOpened(id ? `events/${encodeURIComponent(id)}` : `recordings/${encodeURIComponent(digest)}`);
  if (current().event !== id || current().recording !== digest) return;
  const [riskiest] = [...(found.risks ?? [])].sort((one, other) => other[1] - one[1]);
  $("#case").hidden = $("#case").inert = false;
  player.open(found.recording ?? found, found.entry?.details, { from: Math.max((Number(at ?? riskiest?.[0]) || 0) - LEAD_IN, 0) });
  if (waitAt !== null) player.seek(waitAt, false);
  say($("#problem"), found.failure && `The models gave no report: ${found.failure}`);
  show(found);
  $("#case").scrollTop = $("#form").scrollTop = 0;
  if (list.isNarrow()) scrollTo(0, 0);
}

function show(found) {
  [event, recording] = found.entry ? [found, found.recording] : [null, found];
  const { entry } = found;
  const status = entry?.status;
  $("#title").textContent = entry ? found.row.title : recording.video_id;
  $("#status").className = chipClass(status ?? "");
  say($("#status"), entry && (entry.listed ? STATUSES[status] : "No longer in the log"));
  say($("#decider"), found.decided_by && `by ${found.decided_by}`);
  $("#about").replaceChildren(...about(found));
  const offered = {
    confirm: ["new", "dismissed"], dismiss: ["new", "confirmed"], sign: ["new", "confirmed"], reopen: ["signed off"],
    "hand-over": entry?.evidence_deleted ? [] : ["new", "confirmed", "signed off"],
  };
  for (const [id, statuses] of Object.entries(offered)) $(`#${id}`).hidden = !statuses.includes(status);
  $("#hand-over").classList.toggle("primary", status === "signed off");
  $("#add").className = entry ? "quiet" : "primary";
  $("#form").hidden = !entry;
  player.mark(entry?.details, recording.events.filter((row) => row.event_id !== entry?.event_id && row.status !== "dismissed"));
  record.show(recording, event);
  if (entry) form.show(found);
  unsaved.showChanges(event);
}

/** Shows the open event as the log has it now. */
export async function refresh(id = event?.entry.event_id) {
  if (!id || !isShown(id)) return;
  const found = await get(`events/${id}`);
  if (isShown(id) && found.entry.revision >= event.entry.revision) show(found);
}

/** Follows what others do to the open event, and says so. A pack that is being looked at stays as it is. */
export async function follow() {
  const shown = event;
  if (!shown || sending.isBusy() || $("dialog#pack").open) return;
  const found = await get(`events/${shown.entry.event_id}`);
  if (shown !== event || sending.isBusy()) return;
  if (found.entry.revision === shown.entry.revision) return record.show(found.recording, found);
  show(found);
  if ($("#meanwhile").hidden) toast(`${found.entry.changed_by ?? "A new run"} has just changed this event.`, false);
}

function about({ entry, when, collision }) {
  const { details } = entry ?? {};
  const time = recording.started_at ? `${stamp(recording.started_at)}, from the ${recording.time_source}` : NO_TIME;
  const parts = entry
    ? [collision, details.camera_id, details.stream && `video stream ${details.stream + 1}`, when, details.light, !recording.live && `${entry.video_id} at ${seconds(details.contact)}`, entry.event_id]
    : [recording.camera_id, time, seconds(recording.duration)];
  const lead = entry && `${details.kind} · ${entry.said ? `${percent(entry.confidence)} likely` : "added by a person"}`;
  const gone = !recording.has_source && !recording.live && !recording.deleted && "the video is gone, so kept evidence is shown";
  return [element("b", { className: details?.kind ?? "" }, lead && `${lead} · `), [...parts, gone].filter(Boolean).join(" · ")];
}

export function toast(text, offersUndo = true) {
  $("#toast span").textContent = text;
  $("#undo").hidden = !offersUndo || !undoable.length;
  $("#toast").hidden = false;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => ($("#toast").hidden = true), TOAST_LASTS);
}

function complain(text) {
  say($("#problem"), text);
  $("#problem").scrollIntoView({ block: "nearest" });
}

/** Sends one change. Gives the event as it then stands, or null once the reason has been shown. */
async function send(id, path, body, onSaved = () => {}) {
  const title = isShown(id) ? event.row.title : id;
  try {
    return await sending.send(id, path, body, (answer, revision) => {
      onSaved(answer, revision);
      if (isShown(answer.entry.event_id)) say($("#problem"), ""), show(answer);
      list.update(answer.row);
      dispatchEvent(new Event("edited"));
    });
  } catch (error) {
    if (error.isStale) await refresh(id).catch(() => {});
    const message = error.isStale ? `${error.message} Your change was not saved: look again, then repeat it.` : error.message;
    if (!id || isShown(id)) complain(message);
    else unsaved.fail(id, `${title}: ${message}`);
    return null;
  }
}

function remember(answer, from) {
  if (answer.entry.revision !== from) undoable.push({ id: answer.entry.event_id, from, to: answer.entry.revision });
}

/** Saves what is in the form, with any other values and a new status. */
export async function save({ status, values = {} } = {}) {
  if (!event) return null;
  if (form.halfTyped()) return form.halfTyped().reportValidity(), null;
  if (form.clashes().length) return complain("Someone else changed the same fields. Choose which to keep first."), $("#meanwhile").scrollIntoView({ block: "nearest" }), null;
  const { event_id: id, revision } = event.entry;
  const body = { revision, status, values: { ...form.changes(), ...values } };
  if (!status && !Object.keys(body.values).length && !sending.isBusy()) return event;
  const settle = form.sending();
  return send(id, `events/${id}`, body, (answer, from) => {
    settle(answer);
    remember(answer, from);
    if (answer.entry.revision !== from) toast(`${status ? STATUSES[status] : "Saved"}: ${answer.row.title}`);
  });
}

export async function judge(status) {
  if (!event) return recording || toast("No event is open yet, so nothing was decided.", false);
  if (event.entry.status === "signed off") return complain("This event is signed off. Reopen it first.");
  const id = event.entry.event_id;
  // Going on would hide what was typed, or answer a key that was pressed, during the save.
  const isDone = () => isShown(id) && !sending.isBusy() && !Object.keys(form.changes()).length;
  if (!(await save({ status })) || !isDone() || !list.isOfEvents()) return;
  await list.catchUp().catch(() => {});
  if (isDone() && !(await list.stepToUndecided())) $("#toast span").append(". That was the last in this list.");
}

export async function signOrReopen() {
  if (event?.entry.status !== "signed off") return save({ status: "signed off" });
  // A draft cannot be saved into a signed-off event, and must not keep it from being reopened.
  const { event_id: id, revision } = event.entry;
  await send(id, `events/${id}`, { revision, status: "confirmed" }, remember);
}

export async function add() {
  if (!recording) return;
  const [address, time] = [location.search, player.time];
  const contact = Number(clamp(time, 0, recording.duration - 0.001).toFixed(3));
  const answer = await send(null, `recordings/${recording.digest}/events`, { values: { contact, stream: recording.stream } }, remember);
  if (!answer) return;
  toast("Added. Now say what happened.");
  if (address !== location.search) return;
  place = time;
  go({ event: answer.entry.event_id });
}

async function undo(id, revision) {
  const answer = await send(id, `events/${id}/undo`, { revision });
  const index = undoable.findLastIndex((edit) => edit.id === id && edit.to === revision);
  if (!answer) return null;
  const [undone] = index < 0 ? [] : undoable.splice(index, 1);
  // The edit before it on this event can be undone next, unless someone else came in between.
  const earlier = undoable.findLast((edit) => edit.id === id && edit.to === undone?.from);
  if (earlier) earlier.to = answer.entry.revision;
  toast("Undone.");
  if (!answer.entry.listed) {
    place = answer.entry.details.contact;
    go({ event: "", recording: answer.entry.video_digest }, { replace: true });
  } else if (current().event !== id) go({ event: id }, { replace: true });
  return answer;
}

/** Takes back this tab's latest edit, on whichever event. One that cannot be taken back is not offered again. */
export async function undoLatest() {
  await sending.idle();
  const latest = undoable.at(-1);
  if (!latest) return toast("You have nothing to undo.");
  if (!(await undo(latest.id, latest.to)) && undoable.at(-1) === latest) undoable.pop();
}

export function setMarking(isOn) {
  const isAllowed = Boolean(isOn && event && event.entry.status !== "signed off");
  $("#mark").setAttribute("aria-pressed", isAllowed);
  player.root.classList.toggle("marking", isAllowed);
  if (!isAllowed) return;
  player.seek(form.values().contact ?? 0, false);
  player.root.scrollIntoView({ block: "nearest" });
}

export function nudgePlace(across, down) {
  const { x, y } = form.values();
  form.set({ x: clamp((x ?? 0.5) + across, 0, 1), y: clamp((y ?? 0.5) + down, 0, 1) });
}

export const setTime = (name) => event && form.setTime(name, player.time);

player.frame.addEventListener("click", (click) => {
  if (!isMarking()) return player.toggle();
  const [x, y] = player.placeOf(click);
  form.set({ x, y });
  setMarking(false);
});
$("#form").addEventListener("input", () => event && (player.mark(form.marks()), unsaved.showChanges(event)));
$("#form").addEventListener("submit", (submit) => {
  submit.preventDefault();
  // The keys are the desk's again at once, so that D after Ctrl+Enter dismisses, and is not typed.
  if (event && !form.halfTyped()) document.activeElement.blur();
  save();
});
for (const button of document.querySelectorAll("[data-now]")) button.addEventListener("click", () => setTime(button.dataset.now));
const CLICKS = {
  confirm: () => judge("confirmed"),
  dismiss: () => judge("dismissed"),
  sign: signOrReopen,
  reopen: signOrReopen,
  add,
  undo: undoLatest,
  "undo-here": () => event && undo(event.entry.event_id, event.entry.revision),
  mark: () => setMarking(!isMarking()),
  back: () => go({ event: "", recording: "", at: "" }),
};
// The second click of a double click would judge the next event, unseen.
for (const [id, act] of Object.entries(CLICKS)) $(`#${id}`).addEventListener("click", ({ detail }) => detail < 2 && act());
