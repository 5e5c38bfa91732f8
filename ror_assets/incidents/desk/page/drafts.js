// What has been typed and not saved. A draft outlasts a reload, a refused edit and other people's changes.
//
// It holds `values`, the fields that were typed; `base`, what each held when it was; `since` and `revision`, where the
// event's history then stood; and the event's `title`. A field clashes while its base is not what the log holds.

let prefix = "";

export const same = (one, other) => JSON.stringify(one) === JSON.stringify(other);
export const differing = (values, others) => Object.fromEntries(Object.entries(values).filter(([name, value]) => !same(value, others[name])));
export const belongTo = (project) => (prefix = `draft ${project} `);
export const read = (id) => JSON.parse(localStorage.getItem(prefix + id));

export function write(id, draft) {
  if (draft && Object.keys(draft.values).length) localStorage.setItem(prefix + id, JSON.stringify(draft));
  else localStorage.removeItem(prefix + id);
  dispatchEvent(new Event("drafted"));
}

export const all = () => Object.keys(localStorage).filter((key) => key.startsWith(prefix)).map((key) => key.slice(prefix.length)).sort();

/** The fields that someone else has changed too, and to something else. */
export const clashes = (draft, saved) =>
  Object.keys(differing(draft?.values ?? {}, saved)).filter((name) => !same(draft.base?.[name], saved[name]));
