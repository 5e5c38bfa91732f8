// The search box and the filters.

import { NARROWING, current, go, status } from "./address.js";
import { $, STATUSES, element, options } from "./dom.js";

const form = $("#filters");
const UNSELECTED = { event: "", recording: "" };
const TYPING_PAUSE = 200;

/** Also fetches the list that is on show again, as a run or a colleague may have added to it. */
function showStatus(status) {
  dispatchEvent(new Event("outdated"));
  go({ status, ...UNSELECTED });
}

const tabs = Object.entries({ ...STATUSES, all: "All" }).map(([value, name]) =>
  element("button", { type: "button", value, onclick: () => showStatus(value) }, name, " ", element("b")),
);
$("#statuses").append(...tabs);

export function offer({ cameras, parties, labels }) {
  for (const [name, values] of Object.entries({ camera_id: cameras, party: parties, label: labels })) {
    const select = form.elements[name];
    select.replaceChildren(select.options[0], ...options(values));
  }
}

export function show() {
  const chosen = current();
  for (const name of ["search", ...NARROWING]) {
    const [control, value] = [form.elements[name], chosen[name] ?? ""];
    if (control.options && ![...control.options].some((option) => option.value === value)) control.append(...options([value]));
    if (control.value !== value && (control.options || control !== document.activeElement)) control.value = value;
    control.classList.toggle("set", Boolean(value));
  }
  const used = NARROWING.filter((name) => chosen[name]).length;
  $("#clear").hidden = !used && !chosen.search;
  $("#show-filters").textContent = used ? `Filters (${used})` : "Filters";
  for (const tab of tabs) tab.setAttribute("aria-pressed", tab.value === status());
}

export function count(statuses) {
  const all = Object.values(statuses).reduce((sum, number) => sum + number, 0);
  for (const tab of tabs) $("b", tab).textContent = ({ ...statuses, all }[tab.value] ?? 0).toLocaleString("en");
}

let typing;
form.addEventListener("input", ({ target }) => {
  const isTyped = !target.options;
  const apply = () => go({ [target.name]: target.value, ...UNSELECTED }, { replace: isTyped && target.name in current() });
  clearTimeout(typing);
  typing = setTimeout(apply, isTyped ? TYPING_PAUSE : 0);
});
form.addEventListener("submit", (event) => event.preventDefault());
form.elements.search.addEventListener("keydown", ({ key, target }) => key === "Enter" && target.blur());
$("#clear").addEventListener("click", () => go({ search: "", ...Object.fromEntries(NARROWING.map((name) => [name, ""])) }));
$("#show-filters").addEventListener("click", ({ target }) => target.setAttribute("aria-expanded", form.classList.toggle("open")));
