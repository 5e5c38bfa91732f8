// Accidents and hazards by day, type and camera. Each bar leads to its events.

import { filters, leadsTo, status } from "./address.js";
import { $, capital, element, plural, share } from "./dom.js";
import { count } from "./filters.js";
import { latestOnly } from "./server.js";

const KINDS = ["accident", "hazard"];
const MOST_BARS = 15;
// The longest span, in days, that is shown in each unit, and how much of a date names that unit.
const UNITS = [["day", 92, 10], ["month", 1830, 7], ["year", Infinity, 4]];
const [NAME_PIXELS, NUMBER_PIXELS] = [72, 26];
const DAY = 86_400_000;

const getCounts = latestOnly();
const total = (counts) => counts.accident + counts.hazard;
const sum = (all) => Object.fromEntries(KINDS.map((kind) => [kind, all.reduce((so, one) => so + one[kind], 0)]));
const worded = (counts) => KINDS.map((kind) => plural(counts[kind], kind)).join(", ");
const queue = (changes) => leadsTo({ view: "", status: status(), ...changes });
const stack = (counts, most, side) =>
  KINDS.map((kind) => element("i", { className: kind, style: { [side]: share(counts[kind] / most) } }));

function bars(section, chart, filter, name = String) {
  const sorted = Object.entries(chart).sort(([, one], [, other]) => total(other) - total(one));
  const rest = sorted.splice(MOST_BARS);
  const most = sorted.length && total(sorted[0][1]);
  const rows = sorted.map(([value, counts]) =>
    element(
      "a",
      { ...queue({ [filter]: value }), title: `${value}: ${worded(counts)}` },
      element("span", {}, name(value)),
      element("span", { className: "bar" }, stack(counts, most, "width")),
      element("b", {}, total(counts).toLocaleString("en")),
    ),
  );
  const others = `${rest.length} more have ${worded(sum(rest.map(([, counts]) => counts)))}.`;
  $(".bars", section).replaceChildren(...rows, ...(rest.length ? [element("p", { className: "hint" }, others)] : []));
}

function columns(section, chart) {
  const days = Object.keys(chart).sort();
  const [first, last] = [Date.parse(days[0]), Date.parse(days.at(-1))];
  const span = (last - first) / DAY;
  // Days without events get a column too, so that the axis is even, unless a few days lie far apart.
  const isSparse = days.length <= MOST_BARS && span > UNITS[0][1];
  const [unit, , length] = UNITS.find(([, longest]) => isSparse || span <= longest);
  const periods = new Map();
  for (let time = first; time <= last; time += DAY) {
    const day = new Date(time).toISOString().slice(0, 10);
    if (isSparse && !chart[day]) continue;
    const name = day.slice(0, length);
    const period = periods.get(name) ?? { since: day, counts: sum([]) };
    periods.set(name, { ...period, until: day, counts: chart[day] ? sum([period.counts, chart[day]]) : period.counts });
  }
  const most = Math.max(...[...periods.values()].map(({ counts }) => total(counts)));
  const room = $(".columns", section).clientWidth;
  const every = Math.ceil((periods.size * NAME_PIXELS) / room);
  $("h2", section).textContent = `By ${unit}${isSparse ? ", leaving out days without events" : ""}`;
  $(".columns", section).replaceChildren(
    ...[...periods].map(([name, { since, until, counts }], place) => {
      const title = `${name}: ${worded(counts)}`;
      const isNumbered = total(counts) > 0 && (room / periods.size > NUMBER_PIXELS || total(counts) === most);
      const isNamed = place % every === 0 && (every === 1 || periods.size - place >= every);
      return element(
        "a",
        { ...queue({ since, until }), title, label: title, tabIndex: total(counts) ? 0 : -1 },
        stack(counts, most, "height"),
        isNumbered && element("b", {}, total(counts)),
        isNamed && element("small", {}, name),
      );
    }),
  );
}

export async function load() {
  const { charts, statuses } = await getCounts("counts", filters());
  const all = sum(Object.values(charts.day));
  count(statuses);
  $("#totals").replaceChildren(
    ...KINDS.map((kind) => element("b", { className: kind }, plural(all[kind], kind))),
    element("span", { className: "hint" }, status() === "all" && "Dismissed events are left out."),
  );
  for (const section of document.querySelectorAll("#counts section")) section.hidden = !total(all);
  if (!total(all)) return;
  columns($("#by-day"), charts.day);
  bars($("#by-label"), charts.label, "label", capital);
  bars($("#by-camera"), charts.camera_id, "camera_id");
}
