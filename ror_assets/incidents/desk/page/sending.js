// Sends changes one after another, so that one made during a save waits its turn.

import { $ } from "./dom.js";
import { askName, post } from "./server.js";

let last = Promise.resolve(), waiting = 0;
/** The revision that a waiting change must name, where the one before it has made a new one of the same event. */
const successors = new Map();

export const isBusy = () => waiting > 0;
export const idle = () => last;

function agrees(question) {
  const dialog = $("#question");
  $("p", dialog).textContent = question;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true }));
}

async function postOrAsk(path, body) {
  try {
    return await post(path, body);
  } catch (error) {
    if (!error.isQuestion) throw error;
    return (await agrees(error.message)) ? post(path, { ...body, overrule: true }) : null;
  }
}

/** Calls `onSaved` with the event and the revision that it had, before the next is sent. Null if the user backed out. */
export function send(id, path, body, onSaved) {
  waiting += 1;
  const sent = last.then(async () => {
    try {
      if (!localStorage.getItem("who") && !(await askName())) return null;
      let { revision } = body;
      while (successors.has(`${id} ${revision}`)) revision = successors.get(`${id} ${revision}`);
      const answer = await postOrAsk(path, { ...body, revision });
      if (!answer) return null;
      if (id && answer.entry.revision !== revision) successors.set(`${id} ${revision}`, answer.entry.revision);
      onSaved(answer, revision);
      return answer;
    } finally {
      waiting -= 1;
      if (!waiting) successors.clear();
    }
  });
  last = sent.catch(() => {});
  return sent;
}

addEventListener("beforeunload", (leaving) => isBusy() && leaving.preventDefault());
