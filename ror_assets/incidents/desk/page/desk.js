// Keeps the page in step with its address, and with what runs, cameras and other people do.

import { UNSELECTED, current, filters as chosenFilters, go } from "./address.js";
import * as cameras from "./cameras.js";
import * as opened from "./case.js";
import * as counts from "./counts.js";
import { $, say } from "./dom.js";
import * as drafts from "./drafts.js";
import * as filters from "./filters.js";
import * as form from "./form.js";
import "./keys.js";
import * as list from "./list.js";
import { get } from "./server.js";
import * as unsaved from "./unsaved.js";

const NEWS_EVERY = 2000;
const PAGES = { counts, cameras };
/** What the view and the open event were last loaded for, and how far the log had come by then. */
let listedFor, openedFor, seen;
let listing, hasFailed = false, isReadingNews = false;

async function loadView(view, again = false) {
  const wanted = listedFor;
  const desk = await get("desk");
  if (wanted !== listedFor) return;
  $("#project").textContent = desk.project;
  drafts.belongTo(desk.project);
  unsaved.showLeft();
  filters.offer(desk);
  filters.show();
  form.offer(desk);
  seen = desk.state;
  if (view in PAGES) return PAGES[view].load(desk);
  // The queue is patched row by row, so that nothing in it jumps.
  if (!again || view) await list.load(desk.unreadable, { again });
}

async function render() {
  const { view = "", event, recording, at, camera, description } = current();
  const isOpen = Boolean(event || recording);
  document.body.className = `${view} ${isOpen ? "is-open" : ""}`;
  $("#work").hidden = view in PAGES;
  for (const name of Object.keys(PAGES)) $(`main#${name}`).hidden = view !== name;
  for (const tab of $("#views").children) tab.setAttribute("aria-pressed", tab.dataset.view === view);
  filters.show();

  const wanted = JSON.stringify([view, chosenFilters(), camera, description]);
  if (listedFor !== wanted) {
    listedFor = wanted;
    listing = loadView(view);
  }
  const address = location.search;
  await listing;
  if (address !== location.search) return;
  if (!isOpen && !(view in PAGES) && !list.isNarrow() && (await list.step(1))) return;
  list.highlight();
  if (openedFor !== `${event} ${recording} ${at}`) {
    openedFor = `${event} ${recording} ${at}`;
    await opened.open();
  }
}

async function renderOrExplain() {
  try {
    await render();
    if (hasFailed) say($("#banner"), "");
    hasFailed = false;
  } catch (error) {
    listedFor = openedFor = null;
    hasFailed = true;
    $("#case").hidden = true;
    document.body.classList.remove("is-open");
    say($("#banner"), error.message);
  }
}

async function readNews() {
  if (isReadingNews) return;
  isReadingNews = true;
  try {
    if (hasFailed) return void renderOrExplain();
    const [{ view = "", event, recording }, before] = [current(), listedFor];
    const news = await list.catchUp();
    document.title = `${news.unchecked ? `(${news.unchecked}) ` : ""}Incident desk`;
    const copies = news.edited_copies.join(", ");
    say($("#banner"), news.problem ?? (copies && `A file that was edited by hand is kept as ${copies}. Make those corrections here, then delete it.`));
    if (before !== listedFor) return;
    cameras.showUnwatched(news.unwatched, view);
    if (view === "cameras") await cameras.refresh();
    if (!seen || seen === news.state) return;
    // Not awaited: a request that a later one replaces never answers.
    loadView(view, true).catch((error) => say($("#banner"), error.message));
    await opened.follow();
    if (!view && !event && !recording) renderOrExplain();
  } catch (error) {
    say($("#banner"), error.message);
  } finally {
    isReadingNews = false;
  }
}

for (const tab of $("#views").children) tab.addEventListener("click", () => go({ view: tab.dataset.view, ...UNSELECTED }));
addEventListener("popstate", renderOrExplain);
addEventListener("outdated", () => (listedFor = null));
addEventListener("edited", readNews);
setInterval(readNews, NEWS_EVERY);
renderOrExplain();
