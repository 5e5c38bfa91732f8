// The hand-over: see the blurred clip, add regions, and download that very clip in its pack.

import { openEvent, player as eventPlayer, refresh, save } from "./case.js";
import { $, element, say, share } from "./dom.js";
import { Player } from "./player.js";
import { post } from "./server.js";

const dialog = $("#pack");
export const player = new Player($("#pack-player"));

const ASK_EVERY = 500;
const SMALLEST_REGION = 0.005;
const EDGES = ["left", "top", "right", "bottom"];
const WARNINGS = {
  true: "Automatic blurring can miss people and number plates. Watch the whole clip, and cover what it missed.",
  false: "People and number plates may be recognisable. Only your own regions are blurred.",
};
/** The clip on the screen. `round` rises whenever another is wanted. */
let seen = null, round = 0, span = null;

const order = () => ({ ...seen, with_note: $("#with-note").checked });
const regions = () => openEvent().entry.details.regions;
const box = ({ left, top, right, bottom }) => ({ left: share(left), top: share(top), right: share(1 - right), bottom: share(1 - bottom) });

export async function open() {
  if (!(await save()) || !openEvent()) return;
  eventPlayer.video.pause();
  $("#blur").checked = true;
  $("#with-note").checked = false;
  $("#with-note").parentElement.hidden = !openEvent().entry.details.note;
  $("#pack-note").textContent = openEvent().entry.details.note;
  showTab("clip");
  $("#pack-standing").textContent = openEvent().entry.status === "signed off" ? "" : "This event is not signed off, and the pack will say so.";
  dialog.showModal();
  player.frame.style.setProperty("--ratio", openEvent().recording.width / openEvent().recording.height);
  player.root.focus();
  preview();
}

function showTab(name = $("#pack-tabs [aria-pressed=true]").value) {
  for (const tab of $("#pack-tabs").children) tab.setAttribute("aria-pressed", tab.value === name);
  const isPage = name === "page" && Boolean(seen);
  player.root.hidden = isPage;
  $("#pack-page").hidden = !isPage;
  if (!isPage) return;
  player.video.pause();
  const query = new URLSearchParams({ ...order(), who: localStorage.getItem("who") ?? "" });
  // Setting `src` would add a step to the browser's history.
  $("#pack-page").contentWindow.location.replace(`api/events/${openEvent().entry.event_id}/page?${query}`);
}

async function preview(problem) {
  const mine = ++round;
  const { entry, recording } = openEvent();
  const blur = $("#blur").checked;
  const from = seen && player.time;
  seen = null;
  player.video.pause();
  $("#download").disabled = true;
  $("#pack-warning").textContent = WARNINGS[blur];
  say($("#pack-problem"), problem);
  showRegions();
  showTab();
  try {
    let clip;
    while (!(clip = await post(`events/${entry.event_id}/preview`, { blur })).url && mine === round) {
      $("#making").hidden = false;
      if (clip.progress) $("#making progress").value = clip.progress;
      else $("#making progress").removeAttribute("value");
      player.tell("Making the clip…");
      await new Promise((resolve) => setTimeout(resolve, ASK_EVERY));
    }
    if (mine !== round) return;
    seen = { key: clip.key, revision: entry.revision, blur };
    player.tell("");
    player.open({ ...recording, pieces: [clip], risks: [], unseen: [], caption: "the clip" }, null, { span: [clip.start, clip.end] });
    if (from) player.seek(from, false);
    span = [clip.start, clip.end];
    showRegions();
    showTab();
    $("#download").disabled = false;
  } catch (error) {
    if (mine !== round) return;
    say($("#pack-problem"), error.message);
    player.tell("No clip could be made.");
  }
  $("#making").hidden = true;
}

async function saveRegions(changed) {
  const saved = await save({ values: { regions: changed } });
  preview(!saved && $("#problem").textContent);
}

function regionRow(region, place) {
  const field = (name, caption, scale) => {
    const value = region[name] === null ? "" : Number((region[name] * scale).toFixed(2));
    const onchange = ({ target }) => {
      const typed = target.value === "" ? null : target.valueAsNumber / scale;
      saveRegions(regions().with(place, { ...regions()[place], [name]: typed }));
    };
    return element("label", {}, caption, element("input", { type: "number", step: "any", value, onchange }));
  };
  const remove = () => saveRegions(regions().toSpliced(place, 1));
  return element(
    "fieldset",
    {},
    element("legend", {}, `Region ${place + 1} `, element("button", { className: "quiet", onclick: remove }, "Remove")),
    EDGES.map((edge) => field(edge, `${edge} %`, 100)),
    field("start", "from (s)", 1),
    field("end", "to (s)", 1),
    element("p", { className: "all outside" }),
  );
}

function showRegions() {
  // Rows are rebuilt only if they are out of date, so that Tab can move from one field to the next.
  const typed = [...$("#regions").querySelectorAll("input")].map((input) => input.value).join();
  const rows = regions().map(regionRow);
  if (typed !== rows.flatMap((row) => [...row.querySelectorAll("input")]).map((input) => input.value).join()) {
    $("#regions").replaceChildren(...rows);
  }
  const isOutside = ({ start, end }) => Boolean(span) && ((start ?? -Infinity) >= span[1] || (end ?? Infinity) < span[0]);
  regions().forEach((region, place) => {
    const warning = isOutside(region) && `This blurs nothing: the clip runs from ${span[0].toFixed(1)} to ${span[1].toFixed(1)} s.`;
    say($(".outside", $("#regions").children[place]), warning);
  });
  $(".overlay", player.root).replaceChildren(...regions().map((region, place) => element("i", { style: box(region), hidden: isOutside(region) }, place + 1)));
}

player.frame.addEventListener("pointerdown", (down) => {
  if (!player.piece) return;
  const [x, y] = player.placeOf(down);
  const outline = $(".overlay", player.root).appendChild(element("i", { hidden: true }));
  const dragged = (move) => {
    const [toX, toY] = player.placeOf(move);
    return { left: Math.min(x, toX), top: Math.min(y, toY), right: Math.max(x, toX), bottom: Math.max(y, toY) };
  };
  player.frame.setPointerCapture(down.pointerId);
  player.frame.onpointermove = (move) => {
    outline.hidden = false;
    Object.assign(outline.style, box(dragged(move)));
  };
  player.frame.onpointerup = player.frame.onpointercancel = (up) => {
    player.frame.onpointermove = player.frame.onpointerup = player.frame.onpointercancel = null;
    outline.remove();
    const region = dragged(up);
    if (up.type === "pointercancel") return;
    if (Math.min(region.right - region.left, region.bottom - region.top) < SMALLEST_REGION) player.toggle();
    else saveRegions([...regions(), region]);
  };
});

$("#add-region").addEventListener("click", () => saveRegions([...regions(), { left: 0.4, top: 0.4, right: 0.6, bottom: 0.6 }]));
$("#blur").addEventListener("change", () => preview());
$("#with-note").addEventListener("change", () => showTab());
for (const tab of $("#pack-tabs").children) tab.addEventListener("click", () => showTab(tab.value));
$("#download").addEventListener("click", async () => {
  const id = openEvent().entry.event_id;
  try {
    const { url } = await post(`events/${id}/hand-over`, order());
    element("a", { href: url, download: `incident-${id}.zip` }).click();
    await refresh();
  } catch (error) {
    if (!error.isStale) return say($("#pack-problem"), error.message);
    await refresh();
    preview(error.message);
  }
});
$("#hand-over").addEventListener("click", open);
addEventListener("popstate", () => dialog.close());
dialog.addEventListener("close", () => {
  round += 1;
  span = null;
  seen = null;
  player.close();
});
