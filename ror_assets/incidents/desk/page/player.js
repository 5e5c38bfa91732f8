// Plays a recording on its own clock, although the browser may be given it in pieces.

import { $, clamp, placeOf, say, seconds, share } from "./dom.js";
import { Timeline } from "./timeline.js";

const LEAD_IN = 1.5;
const LEAD_OUT = 2;
const LONGEST_ON_ONE_TIMELINE = 60;
const CLOSE_UP_MARGIN = 8;

/** An event that spans files is kept with what comes before or after this one. */
const spanOf = ({ pieces, duration }) => [Math.min(0, ...pieces.map(({ start }) => start)), Math.max(duration, ...pieces.map(({ end }) => end))];

export class Player {
  constructor(root) {
    root.append($("#player-parts").content.cloneNode(true));
    root.classList.add("player");
    Object.assign(this, { root, video: $("video", root), frame: $(".frame", root), timelines: [] });
    const on = (selector, type, listener) => $(selector, root).addEventListener(type, listener);
    on(".play", "click", () => this.toggle());
    on(".earlier", "click", () => this.stepFrames(-1));
    on(".later", "click", () => this.stepFrames(1));
    on(".replay", "click", () => this.replay());
    on(".speed", "change", ({ target }) => {
      this.video.playbackRate = this.video.defaultPlaybackRate = Number(target.value);
    });
    on("video", "ended", () => this.playOn());
    on("video", "loadeddata", () => this.tell(""));
    on("video", "error", () => this.tell("This part of the recording cannot be played. Reload the page to try again."));
    on("video", "play", () => this.animate());
    for (const type of ["seeking", "pause", "loadedmetadata"]) on("video", type, () => this.draw());
  }

  /** Plays `event` over and over from just before its start or, without one, the recording from `from`. */
  open(recording, event, { span = spanOf(recording), from = span[0] } = {}) {
    Object.assign(this, { recording, event, span, from });
    this.frame.style.setProperty("--ratio", recording.width / recording.height);
    const seek = (time) => this.seek(time);
    this.timelines = [new Timeline(recording, span, recording.caption ?? "the recording", seek)];
    if (event && span[1] - span[0] > LONGEST_ON_ONE_TIMELINE) {
      const close = [Math.max(event.start - CLOSE_UP_MARGIN, span[0]), Math.min(event.end + CLOSE_UP_MARGIN, span[1])];
      this.timelines.unshift(new Timeline(recording, close, "around the event", seek));
    }
    $(".timelines", this.root).replaceChildren(...this.timelines.map((timeline) => timeline.root));
    this.mark(event, []);
    this.replay();
  }

  /** Shows an event's times and place, which may be being edited. */
  mark(event, others = this.others) {
    Object.assign(this, { event, others });
    for (const timeline of this.timelines) timeline.showEvents(others, event);
    if (event?.x != null) Object.assign($(".ring", this.root).style, { left: share(event.x), top: share(event.y) });
    this.draw();
  }

  close() {
    this.piece = null;
    this.video.removeAttribute("src");
    this.video.load();
  }

  get time() {
    return this.piece ? this.piece.start + this.video.currentTime : this.wanted ?? 0;
  }

  get loop() {
    const { event, span } = this;
    return [Math.max(event.start - LEAD_IN, span[0]), Math.min(event.end + LEAD_OUT, span[1])];
  }

  replay() {
    if (!this.recording) return;
    this.seek(this.event ? this.loop[0] : this.from, true);
    this.isLooping = Boolean(this.event && this.piece);
  }

  seek(time, play = !this.video.paused) {
    this.isLooping = false;
    this.wanted = time = clamp(time, this.span[0], this.span[1] - 0.001);
    const holds = (piece) => piece.start <= time && time < piece.end;
    const piece = this.recording.pieces.find(holds);
    if (!piece) {
      this.close();
      this.tell(this.recording.deleted ? "Retention has deleted this event's evidence." : this.recording.stream ? "Of this video stream, only the seconds around its events can be played." : "The video is gone, and the log kept only the seconds around its events.");
      return this.draw();
    }
    if (piece.url !== this.piece?.url || this.video.error) {
      this.tell(piece.url.includes("/parts/") ? "Converting this part for the browser…" : "");
      this.video.src = piece.url;
    }
    this.piece = piece;
    this.video.currentTime = time - piece.start;
    // A refused or interrupted start leaves the player paused, which its button shows.
    if (play) this.video.play().catch(() => this.draw());
    else this.video.pause();
  }

  playOn() {
    const { end } = this.piece;
    const isLooping = this.isLooping && end < this.loop[1] - 0.05;
    if (this.isLooping && !isLooping) return this.replay();
    if (end < this.span[1] - 0.05) this.seek(end, true);
    this.isLooping = isLooping && Boolean(this.piece);
  }

  toggle() {
    if (!this.video.paused) this.video.pause();
    else if (this.video.ended || !this.piece) this.replay();
    else this.video.play().catch(() => this.draw());
  }

  stepFrames(count) {
    if (this.recording) this.seek(this.time + count * this.recording.frame_seconds, false);
  }

  skip(by) {
    if (this.recording) this.seek(this.time + by);
  }

  placeOf(pointer) {
    return placeOf(this.frame, pointer);
  }

  tell(text) {
    say($(".over", this.root), text);
  }

  animate() {
    cancelAnimationFrame(this.nextDrawing);
    this.draw();
    if (this.video.paused) return;
    if (this.isLooping && this.time > this.loop[1]) this.replay();
    this.nextDrawing = requestAnimationFrame(() => this.animate());
  }

  draw() {
    if (!this.recording) return;
    const { time, event } = this;
    for (const timeline of this.timelines) timeline.showTime(time);
    $(".clock", this.root).value = seconds(time, 2);
    $(".play", this.root).setAttribute("aria-label", this.video.paused ? "Play" : "Pause");
    const ring = $(".ring", this.root);
    ring.hidden = event?.x == null || event.y == null;
    if (event) ring.classList.toggle("faint", time < event.start || time > event.end);
  }
}
