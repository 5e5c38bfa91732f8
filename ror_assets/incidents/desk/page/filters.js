// The search box and the filters.

import { NARROWING, UNFILTERED, UNSELECTED, current, go, status } from "./address.js";
import { $, STATUSES, element, options } from "./dom.js";

const form = $("#filters");
const TYPING_PAUSE = 200;

/** Also fetches the list that is on show again, as a run or a colleague may have added to it. */
function showStatus(status) {
  dispatchEvent(new Event("outdated"));
  go({ status, ...UNSELECTED });
}

const tabs = Object.entries({ ...STATUSES, "not dismissed": "Not dismissed", all: "All" }).map(([value, name]) =>
  element("button", { type: "button", value, onclick: () => showStatus(value) }, name, " ", element("b")),
);
$("#statuses").append(...tabs);

for (let hour = 0; hour < 24; hour += 1) {
  const digits = String(hour).padStart(2, "0");
  form.elements.first_hour.append(new Option(`${digits}:00`, hour));
  form.elements.last_hour.append(new Option(`${digits}:59`, hour));
}

let offered = {};
export const headingOf = (situation) => offered.situations.find(({ name }) => name === situation)?.heading ?? situation;

export function offer({ cameras, parties, situations }) {
  // Rebuilding a drop-down would close it under the pointer.
  if (JSON.stringify({ cameras, parties, situations }) === JSON.stringify(offered)) return;
  offered = { cameras, parties, situations };
  const lists = { camera_id: options(cameras), party: options(parties), situation: situations.map(({ name, heading }) => new Option(heading, name)) };
  for (const [name, choices] of Object.entries(lists)) form.elements[name].replaceChildren(form.elements[name].options[0], ...choices);
}

export function show() {
  const chosen = current();
  for (const name of ["search", "description", ...NARROWING]) {
    const [control, value] = [form.elements[name], chosen[name] ?? ""];
    if (control.options && ![...control.options].some((option) => option.value === value)) control.append(...options([value]));
    if (control.value !== value && (control.options || control !== document.activeElement)) control.value = value;
    control.classList.toggle("set", Boolean(value));
  }
  const used = NARROWING.filter((name) => chosen[name]).length;
  $("#clear").hidden = !used && !chosen.search;
  tabs.find(({ value }) => value === "not dismissed").hidden = chosen.view !== "counts" && status() !== "not dismissed";
  $("#show-filters").textContent = used ? `Filters (${used})` : "Filters";
  for (const tab of tabs) tab.setAttribute("aria-pressed", tab.value === status());
}

export function count(statuses) {
  const all = Object.values(statuses).reduce((sum, number) => sum + number, 0);
  for (const tab of tabs) $("b", tab).textContent = ({ ...statuses, all, "not dismissed": all - (statuses.dismissed ?? 0) }[tab.value] ?? 0).toLocaleString("en");
}

let typing;
form.addEventListener("input", ({ target }) => {
  // A description sets a model to work, so it waits for Enter.
  if (target.name === "description" && target.value) return;
  const isTyped = !target.options;
  const apply = () => go({ [target.name]: target.value, ...UNSELECTED }, { replace: isTyped && target.name in current() });
  if (!isTyped) return apply();
  clearTimeout(typing);
  typing = setTimeout(apply, TYPING_PAUSE);
});
form.addEventListener("submit", (event) => event.preventDefault());
form.elements.search.addEventListener("keydown", ({ key, target }) => key === "Enter" && target.blur());
form.elements.description.addEventListener("keydown", ({ key, target }) => {
  if (key === "Enter") target.blur(), go({ description: target.value.trim(), ...UNSELECTED });
});
$("#clear").addEventListener("click", () => go(UNFILTERED));
$("#show-filters").addEventListener("click", ({ target }) => target.setAttribute("aria-expanded", form.classList.toggle("open")));
