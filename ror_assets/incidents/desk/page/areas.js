// Draws areas on a still: a drag makes a rectangle, and clicks make the corners of any shape.

import { $, element, placeOf, say, share } from "./dom.js";
import { post } from "./server.js";

const NO_STILL = "There is no picture to draw on yet. Give the camera a source, and save it.";
const SHORTEST_DRAG = 0.02;
const CLOSING_DISTANCE = 0.03;

const rectangle = ([left, top], [right, bottom]) => [[left, top], [right, top], [right, bottom], [left, bottom]];

function shape(tag, corners) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  made.setAttribute("points", corners.join(" "));
  return made;
}

export class Areas {
  polygons = [];
  /** The corners of the area that is being drawn. */
  corners = [];

  constructor(root, onChange) {
    Object.assign(this, { root, onChange, frame: $(".still", root), image: $("img", root) });
    this.image.addEventListener("load", () => this.showStill(true, ""));
    this.image.addEventListener("error", () => (this.mayTake ? this.take() : this.showStill(false, NO_STILL)));
    $(".retake", root).addEventListener("click", () => this.take());
    this.frame.addEventListener("pointerdown", (down) => down.button === 0 && this.press(down));
    $(".finish", root).addEventListener("click", () => this.finish());
    $(".cancel", root).addEventListener("click", () => this.show(this.polygons));
  }

  /** A camera with a source and no picture has one taken. The last camera's is hidden, so that nobody draws on it. */
  open(name, hasSource) {
    Object.assign(this, { name, mayTake: hasSource });
    $(".retake", this.root).hidden = !hasSource;
    this.showStill(false, "");
    this.fetchStill();
  }

  fetchStill() {
    this.image.src = `cameras/still?${new URLSearchParams({ name: this.name, at: Date.now() })}`;
  }

  showStill(isShown, note) {
    this.frame.hidden = $(".hint", this.root).hidden = !isShown;
    say($(".no-still", this.root), note);
  }

  async take() {
    const { name } = this;
    this.mayTake = false;
    say($(".no-still", this.root), "Taking a picture…");
    const problem = await post("cameras/snapshot", { name }).then(() => null, (error) => error.message);
    if (name !== this.name) return;
    if (problem) say($(".no-still", this.root), problem);
    else this.fetchStill();
  }

  show(polygons) {
    Object.assign(this, { polygons, corners: [] });
    this.draw();
  }

  change(polygons) {
    this.show(polygons);
    this.onChange();
  }

  finish() {
    if (this.corners.length >= 3) this.change([...this.polygons, this.corners]);
  }

  press(down) {
    const from = placeOf(this.frame, down);
    const dragged = (move) => {
      const to = placeOf(this.frame, move);
      return !this.corners.length && to.every((value, axis) => Math.abs(value - from[axis]) >= SHORTEST_DRAG) && rectangle(from, to);
    };
    this.frame.setPointerCapture(down.pointerId);
    this.frame.onpointermove = (move) => this.draw(dragged(move));
    this.frame.onpointerup = this.frame.onpointercancel = (up) => {
      this.frame.onpointermove = this.frame.onpointerup = this.frame.onpointercancel = null;
      if (up.type === "pointercancel") return this.draw();
      if (dragged(up)) return this.change([...this.polygons, dragged(up)]);
      const isNear = (corner) => corner && Math.hypot(corner[0] - from[0], corner[1] - from[1]) < CLOSING_DISTANCE;
      if (isNear(this.corners[0]) || isNear(this.corners.at(-1))) return this.finish();
      this.corners.push(from);
      this.draw();
    };
  }

  draw(dragged) {
    const { polygons, corners } = this;
    $("svg", this.root).replaceChildren(...[...polygons, ...(dragged ? [dragged] : [])].map((one) => shape("polygon", one)), shape("polyline", corners));
    const at = ([x, y]) => ({ left: share(x), top: share(y) });
    const middle = (polygon) => [0, 1].map((axis) => polygon.reduce((sum, corner) => sum + corner[axis], 0) / polygon.length);
    $(".overlay", this.root).replaceChildren(
      ...polygons.map((polygon, place) => element("b", { style: at(middle(polygon)) }, place + 1)),
      ...corners.map((corner) => element("u", { style: at(corner) })),
    );
    const remove = (place) => element("button", { type: "button", onclick: () => this.change(polygons.toSpliced(place, 1)) }, `Remove area ${place + 1}`);
    $(".removals", this.root).replaceChildren(...polygons.map((_, place) => remove(place)));
    $(".finish", this.root).hidden = corners.length < 3;
    $(".cancel", this.root).hidden = !corners.length;
  }
}
