// The view, the filters and the open event live in the address, so that Back, a reload and a shared link keep them.

export const NARROWING = ["kind", "camera_id", "party", "situation", "light", "since", "until", "first_hour", "last_hour", "undated"];
export const UNFILTERED = Object.fromEntries(["search", ...NARROWING].map((name) => [name, ""]));
export const UNSELECTED = { event: "", recording: "", at: "", camera: "" };

export const current = () => Object.fromEntries(new URLSearchParams(location.search));

export function link(changes) {
  const kept = Object.entries({ ...current(), ...changes }).filter(([, value]) => value);
  return `?${new URLSearchParams(kept)}`;
}

export function go(changes, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", link(changes));
  dispatchEvent(new PopStateEvent("popstate"));
}

/** Unless one is chosen, the queue shows what is left to check, a search everything, and a count what stands. */
export function status() {
  const { status, view, search } = current();
  return status ?? (view === "counts" ? "not dismissed" : view || search ? "all" : "new");
}

export function filters() {
  const chosen = { ...current(), status: status() === "all" ? "" : status() };
  return Object.fromEntries(["search", "status", ...NARROWING].filter((name) => chosen[name]).map((name) => [name, chosen[name]]));
}

/** The properties of a link within the desk, which can also be opened in a new tab. */
export const leadsTo = (changes, how = () => ({})) => ({
  href: link(changes),
  onclick(event) {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(changes, how());
  },
});
