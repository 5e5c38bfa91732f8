// Keeps the page in step with its address, and with what other people do.

import { current, filters as chosenFilters, go } from "./address.js";
import * as opened from "./case.js";
import * as counts from "./counts.js";
import { $, say } from "./dom.js";
import * as filters from "./filters.js";
import * as form from "./form.js";
import "./keys.js";
import * as list from "./list.js";
import { latestOnly } from "./server.js";

const NEWS_EVERY = 4000;
const [getDesk, getNews] = [latestOnly(), latestOnly()];
/** What the list and the open event were last loaded for, and the log's latest change at that time. */
let listedFor, openedFor, change = 0;
let listing, hasFailed = false;

async function loadList(view) {
  const desk = await getDesk("desk");
  $("#project").textContent = desk.project;
  filters.offer(desk);
  filters.show();
  form.offer(desk);
  if (view === "counts") return counts.load();
  change = (await list.load(desk.unreadable)) ?? change;
}

async function render() {
  const { view = "", event, recording } = current();
  const isOpen = Boolean(event || recording);
  document.body.className = `${view} ${isOpen ? "is-open" : ""}`;
  $("#work").hidden = view === "counts";
  $("#counts").hidden = view !== "counts";
  for (const tab of $("#views").children) tab.setAttribute("aria-pressed", tab.dataset.view === view);
  filters.show();

  const wanted = JSON.stringify([view, chosenFilters()]);
  if (listedFor !== wanted) {
    listedFor = wanted;
    listing = loadList(view);
  }
  const address = location.search;
  await listing;
  if (address !== location.search) return;
  if (!isOpen && view !== "counts" && !list.isNarrow() && (await list.step(1))) return;
  list.highlight();
  if (openedFor !== `${event} ${recording}`) {
    openedFor = `${event} ${recording}`;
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

/** The open event is left as it is: a verdict on values that have changed since is refused, and then shows them. */
async function readNews() {
  if (hasFailed) return renderOrExplain();
  try {
    const news = await getNews("news", { ...chosenFilters(), change });
    change = news.change;
    news.rows.forEach(list.update);
    filters.count(news.statuses);
    const copies = news.edited_copies.join(", ");
    say($("#banner"), news.problem ?? (copies && `A file that was edited by hand is kept as ${copies}. Make those corrections here, then delete it.`));
  } catch (error) {
    say($("#banner"), error.message);
  }
}

for (const tab of $("#views").children) {
  tab.addEventListener("click", () => go({ view: tab.dataset.view, event: "", recording: "" }));
}
addEventListener("popstate", renderOrExplain);
addEventListener("outdated", () => (listedFor = null));
addEventListener("edited", readNews);
setInterval(() => document.hidden || readNews(), NEWS_EVERY);
renderOrExplain();
