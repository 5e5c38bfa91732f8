// The open event or recording, and all that can be done to it.

import { current, go } from "./address.js";
import { $, STATUSES, chipClass, clamp, element, percent, say, seconds, stamp } from "./dom.js";
import * as form from "./form.js";
import * as list from "./list.js";
import { Player } from "./player.js";
import * as record from "./record.js";
import { askName, get, latestOnly, post } from "./server.js";

export const player = new Player($("#player"));

const TOAST_LASTS = 6000;
const getOpened = latestOnly();
/** What is on the screen. While the next is being fetched both are null, so that no key acts on an event unseen. */
let event = null, recording = null;
/** This tab's edits that can be undone, the latest last. */
const undoable = [];
let isBusy = false, toastTimer;

export const openEvent = () => event;
export const isOpen = () => Boolean(recording);
export const isMarking = () => $("#mark").getAttribute("aria-pressed") === "true";

export async function open() {
  const { event: id, recording: digest } = current();
  event = recording = null;
  setMarking(false);
  if (!id && !digest) {
    $("#case").hidden = true;
    return player.close();
  }
  const found = await getOpened(id ? `events/${encodeURIComponent(id)}` : `recordings/${encodeURIComponent(digest)}`);
  if (current().event !== id || current().recording !== digest) return;
  const [riskiest] = [...(found.risks ?? [])].sort((one, other) => other[1] - one[1]);
  $("#case").hidden = false;
  player.open(found.recording ?? found, found.entry?.details, { from: Math.max((riskiest?.[0] ?? 0) - 2, 0) });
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
  $("#about").replaceChildren(...about(entry));
  const offered = {
    confirm: ["new", "dismissed"], dismiss: ["new", "confirmed"], sign: ["new", "confirmed"], reopen: ["signed off"],
    "hand-over": ["new", "confirmed", "signed off"],
  };
  for (const [id, statuses] of Object.entries(offered)) $(`#${id}`).hidden = !statuses.includes(status);
  $("#hand-over").classList.toggle("primary", status === "signed off");
  $("#add").className = entry ? "quiet" : "primary";
  $("#form").hidden = !entry;
  player.mark(entry?.details, recording.events.filter((row) => row.event_id !== entry?.event_id && row.status !== "dismissed"));
  record.show(recording, event);
  say($("#problem"), recording.failure && !entry && `The models gave no report: ${recording.failure}`);
  if (entry && form.show(entry)) explainStale(`${entry.changed_by ?? "A new run"} changed this event after you began to edit it.`);
}

export async function refresh() {
  const found = await get(`events/${event.entry.event_id}`);
  if (event?.entry.event_id === found.entry.event_id) show(found);
}

function about(entry) {
  const { details } = entry ?? {};
  const time = stamp(entry ? details.occurred_at : recording.started_at);
  const parts = entry
    ? [details.camera_id, time, `${entry.video_id} at ${seconds(details.contact)}`, entry.event_id]
    : [recording.camera_id, time && `${time}, from the ${recording.time_source}`, seconds(recording.duration)];
  const lead = entry && `${details.kind} · ${entry.said ? `${percent(entry.confidence)} likely` : "added by a person"}`;
  const gone = !recording.has_source && "the video is gone, so kept evidence is shown";
  return [element("b", { className: details?.kind ?? "" }, lead && `${lead} · `), [...parts, gone].filter(Boolean).join(" · ")];
}

function explainStale(message) {
  const kept = Object.keys(form.changes()).length ? "What you typed is still in the form: save it again, or discard it." : "Look again, then repeat it.";
  say($("#problem"), `${message} Your change was not saved. ${kept}`);
  if (event.history.length) $("#problem").append(element("ul", {}, record.changeItem(event.history.at(-1))));
}

function toast(text) {
  $("#toast span").textContent = text;
  $("#undo").hidden = !undoable.length;
  $("#toast").hidden = false;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => ($("#toast").hidden = true), TOAST_LASTS);
}

/** Sends one change. Gives the event as it then stands, or null once the reason has been shown. */
async function send(id, path, body, onSaved = () => {}) {
  if (isBusy) return null;
  if (!localStorage.getItem("who")) return askName(), null;
  isBusy = true;
  try {
    const answer = await post(path, body);
    onSaved(answer);
    if (event?.entry.event_id === answer.entry.event_id) show(answer);
    list.update(answer.row);
    dispatchEvent(new Event("edited"));
    return answer;
  } catch (error) {
    if (error.isStale && event?.entry.event_id === id) {
      await refresh();
      explainStale(error.message);
    } else say($("#problem"), error.message);
    $("#problem").scrollIntoView({ block: "nearest" });
    return null;
  } finally {
    isBusy = false;
  }
}

/** Saves what is in the form, with any other values and a new status. */
export async function save({ status, values = {} } = {}) {
  if (!event) return null;
  if (form.halfTyped()) return form.halfTyped().reportValidity(), null;
  const { event_id: id, revision } = event.entry;
  const body = { revision, status, values: { ...form.changes(), ...values } };
  if (!status && !Object.keys(body.values).length) return event;
  const answer = await send(id, `events/${id}`, body, form.dropper());
  if (answer && answer.entry.revision !== revision) {
    undoable.push({ id, from: revision, to: answer.entry.revision });
    toast(`${status ? STATUSES[status] : "Saved"}: ${answer.row.title}`);
  }
  return answer;
}

export async function judge(status) {
  if (event?.entry.status === "signed off") return say($("#problem"), "This event is signed off. Reopen it first.");
  if ((await save({ status })) && list.isOpenRowListed() && !(await list.step(1))) {
    $("#toast span").append(". That was the last in this list.");
  }
}

export async function signOrReopen() {
  if (event?.entry.status !== "signed off") return save({ status: "signed off" });
  // A draft cannot be saved into a signed-off event, and must not keep it from being reopened.
  const { event_id: id, revision } = event.entry;
  const answer = await send(id, `events/${id}`, { revision, status: "confirmed" });
  if (answer) undoable.push({ id, from: revision, to: answer.entry.revision });
}

export async function add() {
  if (!recording) return;
  const values = { contact: Number(player.time.toFixed(3)) };
  const answer = await send(null, `recordings/${recording.digest}/events`, { values });
  if (!answer) return;
  undoable.push({ id: answer.entry.event_id, to: answer.entry.revision });
  toast("Added. Now say what happened.");
  go({ event: answer.entry.event_id });
}

async function undo(id, revision) {
  const answer = await send(id, `events/${id}/undo`, { revision });
  const place = undoable.findLastIndex((edit) => edit.id === id && edit.to === revision);
  if (!answer) return null;
  const [undone] = place < 0 ? [] : undoable.splice(place, 1);
  // The edit before it on this event can be undone next, unless someone else came in between.
  const earlier = undoable.findLast((edit) => edit.id === id && edit.to === undone?.from);
  if (earlier) earlier.to = answer.entry.revision;
  toast("Undone.");
  if (!answer.entry.listed) go({ event: "", recording: answer.entry.video_digest }, { replace: true });
  else if (current().event !== id) go({ event: id }, { replace: true });
  return answer;
}

/** Takes back this tab's latest edit, on whichever event. One that cannot be taken back is not offered again. */
export async function undoLatest() {
  const latest = undoable.at(-1);
  if (!latest) return toast("You have nothing to undo.");
  if (!isBusy && !(await undo(latest.id, latest.to))) undoable.pop();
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
$("#form").addEventListener("input", () => event && player.mark(form.values()));
$("#form").addEventListener("submit", async (submit) => {
  submit.preventDefault();
  if (await save()) document.activeElement.blur();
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
  back: () => go({ event: "", recording: "" }),
};
// The second click of a double click would judge the next event, unseen.
for (const [id, act] of Object.entries(CLICKS)) $(`#${id}`).addEventListener("click", ({ detail }) => detail < 2 && act());
