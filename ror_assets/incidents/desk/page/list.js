// The queue of events, or the list of recordings. A row keeps its place after a verdict, so that nothing jumps.

import { current, filters, go, leadsTo, status } from "./address.js";
import { $, STATUSES, chipClass, element, named, percent, plural, say, seconds, stamp } from "./dom.js";
import { count } from "./filters.js";
import { get, latestOnly } from "./server.js";

export const isNarrow = () => matchMedia("(max-width: 760px)").matches;

const getFirstPage = latestOnly();
/** What is listed now. A new filter replaces the whole object. */
let listing = { items: new Map() };

const target = (id) => (listing.ofRecordings ? { recording: id, event: "" } : { event: id, recording: "" });
// On a phone the event covers the list, so Back has to lead to the list.
const opening = (id) => leadsTo(target(id), () => ({ replace: !isNarrow() }));
const selected = () => current()[listing.ofRecordings ? "recording" : "event"];

function eventItem(row) {
  const picture = element("img", { loading: "lazy", alt: "", src: `thumbnails/${row.event_id}?at=${row.contact}` });
  const when = stamp(row.occurred_at)?.slice(0, 16) ?? `${row.video_id} at ${seconds(row.contact)}`;
  return element(
    "a",
    { ...opening(row.event_id), className: `${row.kind} ${row.status === "dismissed" || !row.listed ? "faded" : ""}` },
    picture,
    element("b", { title: row.title }, row.title),
    element("small", {}, row.parties.map(named).join(", ") || "no party named"),
    element("small", {}, `${row.camera_id} · ${when}`),
    element(
      "span",
      { className: "marks" },
      element("span", { className: "kind" }, row.kind, " · ", row.confidence === null ? "added" : percent(row.confidence)),
      row.status !== "new" && element("span", { className: chipClass(row.status) }, STATUSES[row.status]),
    ),
  );
}

function recordingItem(row) {
  const found = row.failure ? "No report" : row.events ? plural(row.events, "event") : "No event";
  return element(
    "a",
    { ...opening(row.digest), className: "recording" },
    element("b", {}, row.video_id),
    element("small", {}, [row.camera_id, stamp(row.started_at), seconds(row.duration, 0)].filter(Boolean).join(" · ")),
    element("small", {}, found, row.risk !== null && ` · highest risk ${percent(row.risk)}`),
  );
}

function append(page) {
  for (const row of page.rows) {
    const id = row.event_id ?? row.digest;
    if (listing.items.has(id)) continue;
    listing.items.set(id, element("li", {}, (listing.ofRecordings ? recordingItem : eventItem)(row)));
    $("#rows").append(listing.items.get(id));
  }
  const last = page.rows.at(-1);
  listing.offset += page.rows.length;
  listing.next = page.more && (listing.ofRecordings ? { offset: listing.offset } : { after: last.event_id, urgency: last.urgency });
  $("#more").hidden = !listing.next;
}

function note({ ofRecordings, query }, page, unreadable) {
  if (ofRecordings) {
    const broken = unreadable ? ` ${plural(unreadable, "file")} could not be read: index.html says why.` : "";
    return `${plural(page.total, "recording")}. Those with no event come first, the riskiest on top.${broken}`;
  }
  if (page.rows.length) return "";
  return status() === "new" && Object.keys(query).length === 1 ? "Nothing is left to check." : "No event matches.";
}

/** Gives the number of the log's latest change. */
export async function load(unreadable) {
  const ofRecordings = current().view === "recordings";
  const [path, query] = ofRecordings ? ["recordings", { search: current().search ?? "" }] : ["events", filters()];
  const page = await getFirstPage(path, query);
  listing = { ofRecordings, path, query, items: new Map(), offset: 0 };
  $("#rows").replaceChildren();
  $("#list").scrollTop = 0;
  say($("#list-note"), note(listing, page, unreadable));
  append(page);
  if (page.statuses) count(page.statuses);
  return page.change;
}

async function loadMore() {
  const mine = listing;
  if (!mine.next) return;
  mine.loading ??= get(mine.path, { ...mine.query, ...mine.next })
    .then((page) => mine === listing && append(page))
    .finally(() => (mine.loading = null));
  await mine.loading;
}

export function update(row) {
  const item = listing.items.get(row.event_id);
  if (!item || item.dataset.revision === String(row.revision)) return;
  item.dataset.revision = row.revision;
  item.replaceChildren(eventItem(row));
  if (row.event_id === selected()) item.firstChild.setAttribute("aria-current", "true");
}

export function highlight() {
  $("#rows [aria-current]")?.removeAttribute("aria-current");
  const link = listing.items.get(selected())?.firstChild;
  link?.setAttribute("aria-current", "true");
  link?.scrollIntoView({ block: "nearest" });
}

/** Opens the row after or before the open one. Gives whether there was one. */
export async function step(by) {
  const neighbour = () => {
    const ids = [...listing.items.keys()];
    return ids[ids.indexOf(selected()) + by];
  };
  if (!neighbour() && by > 0) await loadMore();
  const id = neighbour();
  if (id) go(target(id), { replace: true });
  return Boolean(id);
}

export const isOpenRowListed = () => !listing.ofRecordings && listing.items.has(selected());

$("#more").addEventListener("click", loadMore);
new IntersectionObserver(([seen]) => seen.isIntersecting && loadMore()).observe($("#more"));
