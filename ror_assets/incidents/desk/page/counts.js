// Accidents and hazards by day, hour, type, camera and light. Each bar leads to the very events that it counts.

import { filters, leadsTo, status } from "./address.js";
import { $, NO_TIME, capital, element, plural, share } from "./dom.js";
import { count, headingOf } from "./filters.js";
import { latestOnly } from "./server.js";

const KINDS = ["accident", "hazard"];
const MOST_BARS = 15;
// The longest span, in days, that is shown in each unit, and how much of a date names that unit.
const UNITS = [["day", 92, 10], ["month", 1830, 7], ["year", Infinity, 4]];
const [DATE_PIXELS, HOUR_PIXELS, NUMBER_PIXELS] = [72, 22, 26];
const DAY = 86_400_000;

const getCounts = latestOnly();
const total = (counts) => counts.accident + counts.hazard;
const sum = (all) => Object.fromEntries(KINDS.map((kind) => [kind, all.reduce((so, one) => so + (one?.[kind] ?? 0), 0)]));
const worded = (counts) => KINDS.map((kind) => plural(counts[kind], kind)).join(", ");
const queue = (changes) => leadsTo({ view: "", status: status(), ...changes });
const stack = (counts, most, side) =>
  KINDS.map((kind) => element("i", { className: kind, style: { [side]: share(counts[kind] / most) } }));
const mostOf = (groups) => Math.max(...groups.map(({ counts }) => total(counts)));

/** A group has a `name`, its `counts`, and the `filter` that lists it. */
function bars(groups) {
  const rows = groups.map(({ name, counts, filter }) =>
    element(
      "a",
      { ...queue(filter), title: `${name}: ${worded(counts)}` },
      element("span", {}, name),
      element("span", { className: "bar" }, stack(counts, mostOf(groups), "width")),
      element("b", {}, total(counts).toLocaleString("en")),
    ),
  );
  return element("div", { className: "bars" }, rows);
}

function columns(groups, room, namePixels) {
  const [most, every] = [mostOf(groups), Math.ceil((groups.length * namePixels) / room)];
  const made = groups.map(({ name, counts, filter }, place) => {
    const title = `${name}: ${worded(counts)}`;
    const isNumbered = total(counts) > 0 && (room / groups.length > NUMBER_PIXELS || total(counts) === most);
    const isNamed = place % every === 0 && groups.length - place >= every;
    return element(
      "a",
      { ...queue(filter), title, label: title, tabIndex: total(counts) ? 0 : -1 },
      stack(counts, most, "height"),
      isNumbered && element("b", {}, total(counts)),
      isNamed && element("small", {}, name),
    );
  });
  return element("div", { className: "columns" }, made);
}

function ranked(chart, filter, name = String) {
  const groups = Object.entries(chart).map(([value, counts]) => ({ name: name(value), counts, filter: filter(value) }));
  const rest = groups.sort((one, other) => total(other.counts) - total(one.counts)).splice(MOST_BARS);
  const others = `${rest.length} more have ${worded(sum(rest.map(({ counts }) => counts)))}.`;
  return [bars(groups), ...(rest.length ? [element("p", { className: "hint" }, others)] : [])];
}

function byDay(section, { "": undated, ...chart }) {
  const days = Object.keys(chart).sort();
  const [first, last] = [Date.parse(days[0]), Date.parse(days.at(-1))];
  const span = (last - first) / DAY || 0;
  // Days without events get a column too, so that the axis is even, unless a few days lie far apart.
  const isSparse = days.length <= MOST_BARS && span > UNITS[0][1];
  const [unit, , length] = UNITS.find(([, longest]) => isSparse || span <= longest);
  const periods = new Map();
  for (let time = first; time <= last; time += DAY) {
    const day = new Date(time).toISOString().slice(0, 10);
    if (isSparse && !chart[day]) continue;
    const name = day.slice(0, length);
    const { filter, counts } = periods.get(name) ?? { filter: { since: day } };
    periods.set(name, { name, filter: { ...filter, until: day }, counts: sum([counts, chart[day]]) });
  }
  const [groups, room] = [[...periods.values()], $("div", section).clientWidth];
  // Where columns would lose their names, and an even axis cannot stand in for them, each gets a row.
  const needsRows = groups.length * DATE_PIXELS > room && (isSparse || room < 7 * DATE_PIXELS);
  const rows = [...(needsRows ? groups.filter(({ counts }) => total(counts)) : []), ...(undated ? [{ name: NO_TIME, counts: undated, filter: { undated: "true" } }] : [])];
  $("h2", section).textContent = `By ${unit}${isSparse || needsRows ? `, leaving out ${unit}s without events` : ""}`;
  return [...(groups.length && !needsRows ? [columns(groups, room, DATE_PIXELS)] : []), bars(rows)];
}

function byHour(section, chart) {
  const groups = Array.from({ length: 24 }, (_, hour) => ({
    name: String(hour).padStart(2, "0"), counts: sum([chart[hour]]), filter: { first_hour: String(hour), last_hour: String(hour) },
  }));
  section.hidden = !mostOf(groups);
  return section.hidden ? [] : [columns(groups, $("div", section).clientWidth, HOUR_PIXELS)];
}

export async function load() {
  const { charts, statuses } = await getCounts("counts", filters());
  const all = sum(Object.values(charts.day));
  count(statuses);
  $("#totals").replaceChildren(...KINDS.map((kind) => element("b", { className: kind }, plural(all[kind], kind))));
  for (const section of document.querySelectorAll("#counts section")) section.hidden = !total(all);
  if (!total(all)) return;
  const fill = (id, parts) => $(`#${id} > div`).replaceChildren(...parts);
  fill("by-day", byDay($("#by-day"), charts.day));
  fill("by-hour", byHour($("#by-hour"), charts.hour));
  fill("by-type", ranked(charts.situation, (situation) => ({ situation }), headingOf));
  fill("by-camera", ranked(charts.camera_id, (camera_id) => ({ camera_id })));
  fill("by-light", ranked(charts.light, (light) => ({ light: light || "unknown" }), (light) => capital(light || "not known")));
}
