// The cameras: when each was last heard from, the time that went unwatched, and each one's settings and areas to ignore.

import { UNFILTERED, UNSELECTED, current, go, leadsTo } from "./address.js";
import { Areas } from "./areas.js";
import { $, element, options, plural, say, stamp } from "./dom.js";
import { same } from "./drafts.js";
import { get, post } from "./server.js";

const NEW = " ";
const UNITS = [["day", 86_400], ["hour", 3600], ["minute", 60], ["second", 1]];
const form = $("#camera-form");
const fields = form.elements;
const areas = new Areas($("#areas"), () => showUnsaved());
/** The camera that is being edited, its settings as they were loaded, and what was typed into those that were left. */
let name, saved, savedNote;
const left = new Map();

function length(seconds) {
  const [unit, size] = UNITS.find(([, size]) => seconds >= 2 * size) ?? UNITS.at(-1);
  return plural(Math.max(Math.round(seconds / size), 0), unit);
}

function state({ watching, is_live, source }) {
  const [tone, text] = watching ? ["confirmed", "Watching"] : is_live || source ? ["down", "Not watched"] : ["", "Files only"];
  return element("span", { className: `chip ${tone}` }, text);
}

const heard = ({ heard_at, silent_seconds }) =>
  heard_at ? `Last heard from ${stamp(heard_at)}${silent_seconds === null ? "" : `, ${length(silent_seconds)} ago`}` : "Last heard from: not known";

const gapItem = ({ start, end, seconds, reason }) =>
  element("li", {}, element("b", {}, `${stamp(start)}, ${end ? `for ${length(seconds)}` : "until now"}:`), ` ${reason}`);

function cameraItem(camera) {
  const { gaps, settings } = camera;
  const about = [plural(camera.events, "event"), camera.is_live && plural(camera.gap_count, "gap"), settings.ignore.length && `${plural(settings.ignore.length, "area")} ignored`];
  const link = element(
    "a",
    leadsTo({ camera: camera.name }),
    element("span", { className: "marks" }, element("b", {}, camera.name), state(camera)),
    element("small", {}, heard(camera)),
    element("small", {}, about.filter(Boolean).join(" · ")),
    camera.problem && element("small", { className: "problem" }, camera.problem),
  );
  if (camera.name !== name) return element("li", {}, link);
  link.setAttribute("aria-current", "true");
  $("#gaps").hidden = !camera.is_live;
  $("#gaps ol").replaceChildren(...gaps.map(gapItem));
  say($("#gaps p"), gaps.length ? camera.gap_count > gaps.length && `${camera.gap_count - gaps.length} earlier gaps are not shown.` : "None: all of its time has been watched.");
  return element("li", {}, link);
}

let told;
/** Above the queue, the cameras that are down. Above the counts, also the time that is missing from them. */
export function showUnwatched({ lasting, ended, seconds, is_unused }, view) {
  const down = view === "" || view === "counts" ? lasting : [];
  const lines = [...Map.groupBy(down, ({ reason }) => reason)].map(([reason, [{ camera_id, start }, ...others]]) =>
    others.length ? ["", `${others.length + 1} cameras are not watched: ${reason}`] : [camera_id, `${camera_id} has not been watched since ${stamp(start)}: ${reason}`],
  );
  if (view === "counts" && ended) lines.push(["", `These counts miss ${plural(ended, "gap")}, of ${length(seconds)} in all`]);
  if (is_unused && view !== "cameras") lines.push(["", "Nothing has been watched yet. Set up a camera, then start ror watch"]);
  if (same(told, lines)) return;
  told = lines;
  $("#unwatched").hidden = !lines.length;
  $("#unwatched").replaceChildren(...lines.map(([camera, text]) => element("a", leadsTo({ view: "cameras", ...UNSELECTED, camera }), text)));
}

let listed;
export async function refresh() {
  const cameras = await get("cameras");
  // A link that is rebuilt loses its focus, and a click that has begun on it.
  if (!same(listed, [cameras.map(heard), cameras.map(({ silent_seconds, ...rest }) => rest), name]) && !$("#camera-rows:active")) {
    listed = [cameras.map(heard), cameras.map(({ silent_seconds, ...rest }) => rest), name];
    $("#camera-rows").replaceChildren(...cameras.map(cameraItem));
  }
  return cameras;
}

const values = () => ({
  source: fields.source.value.trim() || null,
  kind: fields.kind.value,
  time_zone: fields.time_zone.value.trim() || null,
  threshold: fields.threshold.value === "" ? null : fields.threshold.valueAsNumber,
  events: [...form.querySelectorAll("#looks-for :checked")].map((box) => box.value),
  ignore: areas.polygons,
});

const changes = () => Object.fromEntries(Object.entries(values()).filter(([key, value]) => !same(value, saved[key])));
const isEdited = () => Boolean(saved) && (Object.keys(changes()).length > 0 || (name === NEW && fields.camera_name.value !== ""));

function showUnsaved() {
  if (isEdited()) left.set(name, values());
  else left.delete(name);
  say($("#camera-saving span"), isEdited() && "Not saved");
  $("#camera-discard").hidden = !isEdited();
}

/** A new camera's form is loaded again under its name first. */
function showSaved() {
  if (savedNote && !isEdited()) say($("#camera-saving span"), savedNote);
  savedNote = null;
}

function fill(settings) {
  for (const key of ["source", "kind", "time_zone", "threshold"]) fields[key].value = settings[key] ?? "";
  for (const box of form.querySelectorAll("#looks-for input")) box.checked = settings.events.includes(box.value);
  areas.show(settings.ignore);
}

export async function load({ situations } = {}) {
  if (!$("#looks-for input") && situations) {
    const box = ({ name: value, heading }) => element("label", { className: "tick" }, element("input", { type: "checkbox", value }), heading);
    $("#looks-for").append(...situations.filter(({ has_rule }) => has_rule).map(box));
    $("#zones").append(...options(Intl.supportedValuesOf("timeZone")));
  }
  const isSame = name === current().camera;
  name = current().camera;
  const cameras = await refresh();
  if (isSame && saved) return;
  const camera = cameras.find((one) => one.name === name);
  saved = null;
  form.hidden = !camera && name !== NEW;
  $("main#cameras").classList.toggle("editing", !form.hidden);
  if (form.hidden) return;
  $("h1", form).textContent = camera?.name ?? "A new camera";
  fields.camera_name.parentElement.hidden = Boolean(camera);
  fields.source.placeholder = camera?.source || "rtsp://… or the recorder's folder";
  $("#camera-events").hidden = $("#areas").hidden = !camera;
  if (!camera) $("#gaps").hidden = true;
  Object.assign($("#camera-events"), leadsTo({ ...UNFILTERED, view: "", camera: "", camera_id: name, status: "all" }));
  say($("#camera-problem"), "");
  if (camera) areas.open(name, Boolean(camera.settings.source));
  fill(camera?.settings ?? { kind: "auto", events: [], ignore: [] });
  saved = values();
  fill(left.get(name) ?? saved);
  showUnsaved();
  showSaved();
}

form.addEventListener("input", showUnsaved);
form.addEventListener("submit", async (submit) => {
  submit.preventDefault();
  areas.finish();
  const [edited, sent] = [name, values()];
  const asked = { name: edited === NEW ? fields.camera_name.value.trim() : edited, is_new: edited === NEW, changes: changes(), was: saved };
  let answer;
  try {
    answer = await post("cameras", asked);
  } catch (error) {
    say($("#camera-problem"), error.message);
    return $("#camera-problem").scrollIntoView({ block: "center" });
  }
  left.delete(edited);
  if (name !== edited) return;
  say($("#camera-problem"), "");
  // The password leaves the screen, and the next save is checked against what the desk shows of the address.
  if (values().source === sent.source) fields.source.value = answer.source ?? "";
  saved = { ...sent, source: answer.source };
  if ("source" in asked.changes && edited !== NEW) areas.open(name, Boolean(answer.source));
  fields.camera_name.value = "";
  showUnsaved();
  const needsStart = "source" in asked.changes || ("kind" in asked.changes && sent.source);
  savedNote = `Saved in ror.yaml. ${needsStart ? "Start or restart `ror watch` for this to hold." : "Files follow on `ror run`."}`;
  if (edited === NEW) return go({ camera: asked.name }, { replace: true });
  showSaved();
  await refresh();
});
$("#camera-discard").addEventListener("click", () => {
  left.delete(name);
  saved = null;
  fields.camera_name.value = "";
  load();
});
$("#add-camera").addEventListener("click", () => go({ camera: NEW }));
$("#camera-back").addEventListener("click", () => go({ camera: "" }));
addEventListener("beforeunload", (leaving) => left.size && leaving.preventDefault());
