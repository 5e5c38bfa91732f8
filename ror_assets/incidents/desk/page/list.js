// The queue of events, the recordings, or the footage that fits a description. A row keeps its place after a verdict.

import { current, filters, go, leadsTo, status } from "./address.js";
import { $, NO_TIME, STATUSES, chipClass, element, percent, plural, say, seconds, stamp } from "./dom.js";
import * as drafts from "./drafts.js";
import { same } from "./drafts.js";
import { count } from "./filters.js";
import { get, latestOnly } from "./server.js";

export const isNarrow = () => matchMedia("(max-width: 760px)").matches;

const ASK_EVERY = 700;
const getFirstPage = latestOnly();
/** What is listed now, in order. A new filter replaces the whole object. `place` is the last row that was open. */
let listing = { items: new Map() };

// On a phone the event covers the list, so Back has to lead to the list.
const opening = (row) => leadsTo(listing.of.target(row), () => ({ replace: !isNarrow() }));
const when = (time) => stamp(time)?.slice(0, 16) ?? NO_TIME;
const picture = (src) => element("img", { loading: "lazy", alt: "", src });

function eventItem(row) {
  const decider = row.changed_by && row.changed_by !== localStorage.getItem("who") ? ` · ${row.changed_by}` : "";
  return element(
    "a",
    { ...opening(row), className: `${row.kind} ${row.status === "dismissed" || !row.listed ? "faded" : ""}` },
    row.evidence_deleted ? element("i") : picture(`thumbnails/${row.event_id}?at=${row.contact}`),
    element("b", { title: row.title }, row.title),
    element("small", {}, row.parties || "no party named"),
    element("small", { title: row.video_id }, `${row.camera_id} · ${when(row.occurred_at)}`),
    element(
      "span",
      { className: "marks" },
      element("span", { className: "kind" }, row.kind, " · ", row.confidence === null ? "added" : percent(row.confidence)),
      element("span", { className: "chip unsaved" }, "Not saved"),
      (row.status !== "new" || !row.listed) && element("span", { className: chipClass(row.status) }, row.listed ? STATUSES[row.status] + decider : "Gone"),
    ),
  );
}

function recordingItem(row) {
  const found = row.failure ? "No report" : row.events ? plural(row.events, "event") : "No event";
  return element(
    "a",
    { ...opening(row), className: "recording" },
    element("b", {}, row.video_id),
    element("small", {}, [row.camera_id, when(row.started_at), seconds(row.duration, 0)].join(" · ")),
    element("small", {}, found, row.risk !== null && ` · highest risk ${percent(row.risk)}`),
  );
}

const hitItem = (row) =>
  element(
    "a",
    opening(row),
    picture(`recordings/${row.digest}/thumbnail?at=${row.seconds}`),
    element("b", {}, row.video_id),
    element("small", {}, `at ${seconds(row.seconds)}`),
    element("small", {}, `${row.camera_id} · ${when(row.occurred_at)}`),
  );

const EVENTS = {
  path: "events",
  query: filters,
  item: eventItem,
  id: (row) => row.event_id,
  selected: () => current().event,
  target: (row) => ({ event: row.event_id, recording: "", at: "" }),
  after: (last) => ({ after: last.event_id, urgency: last.urgency }),
  note({ items, query }) {
    if (items.size) return "";
    if (query.since > query.until) return "The first day is after the last.";
    return status() === "new" && Object.keys(query).length === 1 ? "Nothing is left to check. New events appear here by themselves." : "No event matches.";
  },
};
const RECORDINGS = {
  path: "recordings",
  query: () => ({ search: current().search ?? "" }),
  item: recordingItem,
  id: (row) => row.digest,
  selected: () => current().recording,
  target: (row) => ({ recording: row.digest, event: "", at: "" }),
  after: () => ({ offset: listing.offset }),
  note: ({ total, unreadable }) =>
    `${plural(total, "recording")}. Those with no event come first, the riskiest on top.${unreadable ? ` ${plural(unreadable, "file")} could not be read: index.html says why.` : ""}`,
};
const HITS = {
  path: "footage",
  query: () => ({ description: current().description, search: current().search ?? "" }),
  item: hitItem,
  id: (row) => `${row.digest} ${row.seconds}`,
  selected: () => `${current().recording} ${current().at}`,
  target: (row) => ({ recording: row.digest, event: "", at: String(row.seconds) }),
  note: ({ items, query }) =>
    items.size ? "The closest match first. Something is always closest, so look for yourself." : `There is no footage to search${query.search && ` under “${query.search}”`}.`,
};

function put(row, before = null) {
  const id = listing.of.id(row);
  const item = listing.items.get(id) ?? $("#rows").insertBefore(element("li"), before);
  listing.items.set(id, Object.assign(item, { row }));
  item.replaceChildren(listing.of.item(row));
  mark(item);
  return item;
}

function mark(item) {
  const id = listing.of.id(item.row);
  item.classList.toggle("drafted", listing.of === EVENTS && drafts.read(id) !== null);
  if (id === listing.of.selected()) item.firstChild.setAttribute("aria-current", "true");
  else item.firstChild.removeAttribute("aria-current");
}

function append(page) {
  for (const row of page.rows) if (!listing.items.has(listing.of.id(row))) put(row);
  listing.offset += page.rows.length;
  listing.next = page.more && listing.of.after(page.rows.at(-1));
  $("#more").hidden = !listing.next;
  say($("#list-note"), listing.of.note(listing));
}

/** With `again`, the same list is brought up to date, and stays scrolled to where it was. */
export async function load(unreadable, { again = false } = {}) {
  const of = current().view !== "recordings" ? EVENTS : current().description ? HITS : RECORDINGS;
  if (again && of === HITS) return;
  const query = of.query();
  let page;
  while (!(page = await getFirstPage(of.path, query)).rows) {
    listing = { items: new Map() };
    $("#rows").replaceChildren();
    $("#more").hidden = true;
    say($("#list-note"), `Looking through the footage: ${percent(page.progress)}. Only the first search takes long.`);
    await new Promise((resolve) => setTimeout(resolve, ASK_EVERY));
    if (current().view !== "recordings" || !same(of.query(), query)) return;
  }
  const [length, scrolled, place] = again ? [listing.items.size, $("#list").scrollTop, listing.place] : [0, 0];
  const mine = (listing = { of, query, place, unreadable, total: page.total, news: page.news, items: new Map(), offset: 0 });
  $("#rows").replaceChildren();
  append(page);
  while (mine === listing && mine.next && mine.items.size < length) await loadMore();
  $("#list").scrollTop = scrolled;
  if (page.statuses) count(page.statuses);
}

async function loadMore() {
  const mine = listing;
  if (!mine.next) return;
  mine.loading ??= get(mine.of.path, { ...mine.query, ...mine.next })
    .then((page) => mine === listing && append(page))
    .finally(() => (mine.loading = null));
  await mine.loading;
}

/** Shows a changed event. A new one that passes the filters takes its place, unless that lies on a later page. */
export function update(row) {
  if (listing.of !== EVENTS) return;
  const known = listing.items.get(row.event_id);
  if (known && row.revision >= known.row.revision) put(row);
  if (known || !row.matches) return;
  const before = [...$("#rows").children].find((item) => item.row.urgency < row.urgency);
  if (before || !listing.next) put(row, before ?? null).classList.add("arrived");
  say($("#list-note"), EVENTS.note(listing));
}

/** Asks what has been written since the queue was last brought up to date, and shows it. Gives the answer. */
export async function catchUp() {
  const mine = listing;
  const news = await get("news", { ...filters(), ...(mine.news === undefined ? {} : { news: mine.news }) });
  if (mine !== listing || mine.of !== EVENTS || JSON.stringify(mine.query) !== JSON.stringify(filters())) return news;
  count(news.statuses);
  if (!news.rows) return load(mine.unreadable, { again: true }).catch(() => {}), news;
  mine.news = Math.max(mine.news, news.news);
  news.rows.forEach(update);
  return news;
}

export function highlight() {
  listing.items.forEach(mark);
  const item = listing.items.get(listing.of?.selected());
  if (item) listing.place = listing.of.selected();
  item?.scrollIntoView({ block: "nearest" });
}

/** Opens the first fitting row after or before the open one. An event that is not listed leaves the place as it was. */
export async function step(by, fits = () => true) {
  const mine = listing;
  const neighbour = () => {
    const items = [...$("#rows").children];
    if (by < 0) items.reverse();
    const index = items.indexOf(listing.items.get(listing.place));
    return index < 0 && by < 0 ? null : items.slice(index + 1).find((item) => fits(item.row));
  };
  while (by > 0 && !neighbour() && mine === listing && mine.next) await loadMore();
  const item = mine === listing && neighbour();
  if (item) go(listing.of.target(item.row), { replace: true });
  return Boolean(item);
}

/** Skips what has been decided. At the end it goes back to what has arrived above, or was passed over. */
export async function stepToUndecided() {
  const isUndecided = (row) => row.listed && row.status === (status() in STATUSES ? status() : "new") && row.event_id !== current().event;
  if (await step(1, isUndecided)) return true;
  const first = [...$("#rows").children].find((item) => isUndecided(item.row) && item.row.status === "new");
  if (first) go(EVENTS.target(first.row), { replace: true });
  return Boolean(first);
}

export const isOfEvents = () => listing.of === EVENTS && listing.items.has(current().event);

addEventListener("drafted", () => listing.items.forEach(mark));
$("#more").addEventListener("click", loadMore);
new IntersectionObserver(([seen]) => seen.isIntersecting && loadMore()).observe($("#more"));
