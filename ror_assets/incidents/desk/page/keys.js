// Every key, in one table that also makes the help.

import { UNSELECTED, current, go } from "./address.js";
import * as open from "./case.js";
import { $, element } from "./dom.js";
import * as list from "./list.js";
import * as pack from "./pack.js";

const NUDGE = 0.01;
// Nobody watches an event this fast, so the same verdict that soon again is a double press.
const [VERDICT_KEYS, SETTLE_MS] = [["c", "d", "s", "a"], 400];
const ARROWS = { arrowleft: [-1, 0], arrowright: [1, 0], arrowup: [0, -1], arrowdown: [0, 1] };
const NAMES = { " ": "Space", arrowleft: "←", arrowright: "→", enter: "Enter", escape: "Esc" };

const player = () => ($("#pack").open ? pack.player : open.player);
const show = (view) => () => go({ view, ...UNSELECTED });

const PLAYING = [
  ["Play or pause", { " ": () => player().toggle() }],
  ["A second back or on", { arrowleft: () => player().skip(-1), arrowright: () => player().skip(1) }],
  ["A frame back or on", { ",": () => player().stepFrames(-1), ".": () => player().stepFrames(1) }],
  ["Replay the event", { r: () => player().replay() }],
];
const MOVING = [["Next or previous in the list", { j: () => list.step(1), k: () => list.step(-1) }]];
const ACTING = [
  ["Confirm or dismiss, and go on", { c: () => open.judge("confirmed"), d: () => open.judge("dismissed") }],
  ["Sign off, or reopen", { s: open.signOrReopen }],
  ["Hand over", { h: pack.open }],
  ["Undo your last change", { u: open.undoLatest }],
  ["Add a missed event at this frame", { a: open.add }],
  ["Edit the details; Tab moves on, Esc leaves", { e: () => $("#form textarea:enabled")?.focus() }],
  ["Start, contact or end at this frame", { i: () => open.setTime("start"), t: () => open.setTime("contact"), o: () => open.setTime("end") }],
  ["Mark the place, by a click or the arrows", { m: () => open.setMarking(!open.isMarking()) }],
  ["Save; in a text, with Ctrl", { enter: () => open.save() }],
];
const GOING = [
  ["Search", { "/": () => $("#filters input").select() }],
  ["Queue, recordings, counts, cameras", { 1: show(""), 2: show("recordings"), 3: show("counts"), 4: show("cameras") }],
  ["These keys", { "?": () => $("#keys").showModal() }],
];

const actionOf = (groups, key) => groups.flat().find(([, actions]) => Object.hasOwn(actions, key))?.[1][key];

function chooseAction({ target, repeat, ctrlKey, metaKey, altKey }, key) {
  const dialog = $("dialog[open]");
  if (key === "enter" && (ctrlKey || metaKey) && !dialog) return () => $(current().view === "cameras" ? "#camera-form" : "#form").requestSubmit();
  if (ctrlKey || metaKey || altKey) return null;
  if (key === "escape" && !dialog) return () => (target.blur(), open.setMarking(false));
  if (target.matches("textarea, select, input:not([type=range])")) return null;
  if ((key === "enter" && target.matches("a, button")) || (key === " " && target.matches("button"))) return null;
  if (dialog) return dialog.id === "pack" && actionOf([PLAYING], key);
  if (open.isMarking() && key in ARROWS) return () => open.nudgePlace(...ARROWS[key].map((step) => step * NUDGE));
  if ($("#work").hidden) return actionOf([GOING], key);
  // A key that is held down must not judge one event after another.
  return actionOf([MOVING, open.isOpen() ? PLAYING : [], repeat ? [] : ACTING, GOING], key);
}

let previous = {};
addEventListener("keydown", (press) => {
  const action = press.key && chooseAction(press, press.key.toLowerCase());
  if (!action) return;
  press.preventDefault();
  const isDouble = press.key === previous.key && press.timeStamp - previous.timeStamp < SETTLE_MS;
  previous = press;
  if (!(isDouble && VERDICT_KEYS.includes(press.key.toLowerCase()))) action();
});
// After a click, Space and Enter are for the player and the form again, and not for the button that was clicked.
addEventListener("click", ({ target, detail }) => detail && target.closest("a, button")?.blur());
// So are all keys after a choice in a drop-down or a box, unless it is being stepped through with the keyboard.
let isKeyDown = false;
addEventListener("keydown", ({ key }) => (isKeyDown = key !== "Enter"), true);
for (const type of ["keyup", "pointerdown"]) addEventListener(type, () => (isKeyDown = false), true);
addEventListener("change", ({ target }) => !isKeyDown && target.matches("select, [type=checkbox], #filters [type=date]") && target.blur());

for (const [meaning, actions] of [...MOVING, ...PLAYING, ...ACTING, ...GOING]) {
  const keys = Object.keys(actions).map((key) => element("kbd", {}, NAMES[key] ?? key.toUpperCase()));
  $("#keys dl").append(element("dt", {}, keys), element("dd", {}, meaning));
}
$("#show-keys").addEventListener("click", () => $("#keys").showModal());
