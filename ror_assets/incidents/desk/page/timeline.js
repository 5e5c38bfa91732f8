// A stretch of a recording: its risk as bars, its events as bands, and a slider to seek with.

import { clamp, element, percent, seconds, share } from "./dom.js";

const MOST_BARS = 300;

export class Timeline {
  constructor(recording, [start, end], caption, seek) {
    Object.assign(this, { start, end });
    this.slider = element("input", {
      type: "range", min: start, max: end, step: "any", label: `Position: ${caption}`,
      oninput: () => seek(this.slider.valueAsNumber),
    });
    this.head = element("i", { className: "head" });
    this.bands = element("div", { className: "bands" });
    const unseen = recording.unseen.filter((time) => this.holds(time));
    const track = element(
      "div",
      { className: "track" },
      this.bands,
      this.riskBars(recording.risks),
      unseen.map((time) => element("i", { className: "unseen", style: { left: this.place(time) } })),
      this.head,
      this.slider,
    );
    const highest = Math.max(0, ...recording.risks.filter(([time]) => this.holds(time)).map(([, risk]) => risk));
    const legend = [caption, highest && `bars: risk, up to ${percent(highest)}`, unseen.length && "striped: unseen"];
    const axis = [seconds(start), legend.filter(Boolean).join(" · "), seconds(end)];
    this.root = element("div", {}, track, element("div", { className: "axis" }, axis.map((text) => element("span", {}, text))));
  }

  holds(time) {
    return this.start <= time && time <= this.end;
  }

  fraction(time) {
    return clamp((time - this.start) / (this.end - this.start), 0, 1);
  }

  place(time) {
    return share(this.fraction(time));
  }

  /** Where moments crowd one place, the riskiest stands for them. */
  riskBars(risks) {
    const rising = risks.filter(([time]) => this.holds(time)).sort((one, other) => one[1] - other[1]);
    const riskiest = new Map(rising.map((moment) => [Math.round(this.fraction(moment[0]) * MOST_BARS), moment]));
    return [...riskiest.values()].map(([time, risk]) =>
      element("i", { className: "risk", style: { left: this.place(time), height: share(risk) } }),
    );
  }

  showEvents(others, open) {
    const band = (event, className) =>
      element("i", { className, style: { left: this.place(event.start), right: share(1 - this.fraction(event.end)) } });
    const visible = others.filter((event) => event.end >= this.start && event.start <= this.end);
    this.bands.replaceChildren(...visible.map((event) => band(event, `band ${event.kind}`)));
    if (!open) return;
    this.bands.append(band(open, `band open ${open.kind}`));
    this.bands.append(element("i", { className: `contact ${open.kind}`, style: { left: this.place(open.contact) } }));
  }

  showTime(time) {
    this.head.style.left = this.place(time);
    this.slider.value = time;
  }
}
