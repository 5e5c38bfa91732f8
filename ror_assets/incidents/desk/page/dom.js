// Building elements, and wording numbers. Text only ever enters the page as text nodes.

export const $ = (selector, within = document) => within.querySelector(selector);

export function element(tag, { style = {}, label, ...properties } = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  Object.assign(made.style, style);
  if (label) made.setAttribute("aria-label", label);
  made.append(...children.flat().filter((child) => child || child === 0));
  return made;
}

export function say(target, text) {
  target.textContent = text ?? "";
  target.hidden = !text;
}

export const options = (values) => values.map((value) => new Option(value, value));
export const share = (fraction) => `${100 * fraction}%`;
export const percent = (fraction) => `${Math.round(100 * fraction)}%`;
export const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const plural = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
export const NO_TIME = "Time not known";
export const STATUSES = { new: "To check", confirmed: "Confirmed", "signed off": "Signed off", dismissed: "Dismissed" };
export const chipClass = (status) => `chip ${status.replace(" ", "-")}`;

/** As the camera's clock had it, never moved into the browser's time zone. */
export const stamp = (time) => time?.slice(0, 19).replace("T", " ");

/** Where a pointer is, in fractions of a picture. */
export function placeOf(frame, { clientX, clientY }) {
  const { left, top, width, height } = frame.getBoundingClientRect();
  return [(clientX - left) / width, (clientY - top) / height].map((value) => Number(clamp(value, 0, 1).toFixed(3)));
}

export function seconds(time, digits = 1) {
  const rounded = Number(time.toFixed(digits));
  if (rounded < 60) return `${rounded.toFixed(digits)} s`;
  return `${Math.floor(rounded / 60)}:${(rounded % 60).toFixed(digits).padStart(digits ? digits + 3 : 2, "0")}`;
}
