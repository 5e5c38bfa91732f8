// Requests to the desk, and the name that edits go under.

import { $ } from "./dom.js";

const NO_ANSWER = "The desk does not answer. Start `ror desk` again: your saved edits and what you typed are kept.";

async function ask(path, init) {
  let response, body;
  try {
    response = await fetch(`api/${path}`, init);
    body = await response.text();
  } catch {
    throw new Error(NO_ANSWER);
  }
  if (response.ok) return JSON.parse(body);
  const explained = response.headers.get("content-type") === "application/json";
  const message = explained ? JSON.parse(body).detail : "The desk hit a problem. Its terminal says which.";
  throw Object.assign(new Error(message), { isStale: response.status === 409, isQuestion: response.status === 428 });
}

export const get = (path, query = {}) => ask(`${path}?${new URLSearchParams(query)}`);

export const post = (path, body) =>
  ask(path, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ who: localStorage.getItem("who") ?? "", ...body }),
  });

/** Wraps `get` so that the answer to a request never arrives once a later one has been made. */
export function latestOnly() {
  let made = 0;
  return (...request) => {
    const mine = ++made;
    return new Promise((resolve, reject) =>
      get(...request).then(
        (answer) => mine === made && resolve(answer),
        (error) => mine === made && reject(error),
      ),
    );
  };
}

const naming = $("#naming");
const showName = () => ($("#who").textContent = localStorage.getItem("who") ?? "Your name");

/** Gives the name, once the dialog has closed. */
export function askName() {
  $("input", naming).value = localStorage.getItem("who") ?? "";
  naming.showModal();
  return new Promise((resolve) => naming.addEventListener("close", () => resolve(localStorage.getItem("who")), { once: true }));
}

$("form", naming).addEventListener("submit", () => {
  localStorage.setItem("who", $("input", naming).value.trim());
  showName();
});
$("#who").addEventListener("click", askName);
showName();
if (!localStorage.getItem("who")) askName();
