"use strict";
// timeline.js: rows of spans on canvases that share one view of time.

const LABEL_WIDTH = 64;
const AXIS_HEIGHT = 18;
const FEWEST_CYCLES = 50;

const number = (value) => Math.round(value).toLocaleString("en-US");

// A row is {label, height, spans}, where spans are in order: {start, end, colour, text, fill}.
class Timeline {
  constructor() {
    this.panels = new Map();
    this.onHover = this.onChoose = () => {};
    this.reset(1);
    addEventListener("resize", () => this.draw());
  }

  reset(length) {
    this.length = Math.max(length, 1);
    this.look(0, this.length);
  }

  look(start, width) {
    this.width = Math.min(Math.max(width, FEWEST_CYCLES), this.length);
    this.start = Math.min(Math.max(start, 0), this.length - this.width);
    this.draw();
  }

  // `anchor` is the fraction of the view that stays in place.
  zoom(factor, anchor = 0.5) {
    const width = Math.max(this.width / factor, FEWEST_CYCLES);
    this.look(this.start + anchor * (this.width - width), width);
  }

  show(canvas, rows) {
    if (!this.panels.has(canvas)) this.listen(canvas);
    this.panels.set(canvas, rows);
    this.draw();
  }

  fractionAt(canvas, x) {
    return (x - LABEL_WIDTH) / (canvas.clientWidth - LABEL_WIDTH);
  }

  find(canvas, event) {
    let bottom = AXIS_HEIGHT;
    const row = this.panels.get(canvas).find((row) => event.offsetY < (bottom += row.height));
    if (!row || event.offsetY < AXIS_HEIGHT) return {};
    if (event.offsetX < LABEL_WIDTH) return { row };
    const time = this.start + this.fractionAt(canvas, event.offsetX) * this.width;
    return { row, span: row.spans.findLast((span) => span.start <= time && time < span.end) };
  }

  listen(canvas) {
    let drag = null;
    canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.zoom(event.deltaY < 0 ? 1.3 : 1 / 1.3, this.fractionAt(canvas, event.offsetX));
    });
    canvas.addEventListener("pointerdown", (event) => {
      drag = { x: event.clientX, start: this.start, moved: false };
      canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener("pointermove", (event) => {
      this.onHover(drag ? {} : this.find(canvas, event), event);
      if (!drag) return;
      drag.moved ||= Math.abs(event.clientX - drag.x) > 3;
      const fraction = (event.clientX - drag.x) / (canvas.clientWidth - LABEL_WIDTH);
      this.look(drag.start - fraction * this.width, this.width);
    });
    canvas.addEventListener("pointerup", (event) => {
      if (drag && !drag.moved) this.onChoose(this.find(canvas, event));
      drag = null;
    });
    canvas.addEventListener("pointercancel", () => (drag = null));
    canvas.addEventListener("pointerleave", (event) => this.onHover({}, event));
  }

  draw() {
    for (const [canvas, rows] of this.panels) {
      const height = rows.reduce((sum, row) => sum + row.height, AXIS_HEIGHT);
      canvas.style.height = `${height}px`;
      canvas.width = canvas.clientWidth * devicePixelRatio;
      canvas.height = height * devicePixelRatio;
      const pen = canvas.getContext("2d");
      pen.scale(devicePixelRatio, devicePixelRatio);
      pen.font = "11px system-ui, sans-serif";
      pen.textBaseline = "middle";
      const scale = (canvas.clientWidth - LABEL_WIDTH) / this.width;
      this.drawAxis(pen, scale);
      let top = AXIS_HEIGHT;
      for (const row of rows) {
        this.drawRow(pen, scale, row, top);
        top += row.height;
      }
    }
  }

  drawAxis(pen, scale) {
    const wanted = 100 / scale;
    const decade = 10 ** Math.floor(Math.log10(wanted));
    const step = Math.max(1, decade * [1, 2, 5, 10].find((n) => n * decade >= wanted));
    pen.fillStyle = "#5d6676";
    for (let time = Math.ceil(this.start / step) * step; ; time += step) {
      const x = LABEL_WIDTH + (time - this.start) * scale;
      const right = x + 4 + pen.measureText(number(time)).width;
      if (!(right < LABEL_WIDTH + this.width * scale)) break;
      pen.fillRect(x, 2, 1, AXIS_HEIGHT - 4);
      pen.fillText(number(time), x + 4, AXIS_HEIGHT / 2);
    }
  }

  drawRow(pen, scale, row, top) {
    const height = row.height - (row.height > 10 ? 2 : 1);
    pen.fillStyle = "#1d2430";
    pen.fillText(row.label, 0, top + Math.max(height / 2, 5));
    // Stalls go underneath, so that they cannot wash out work that is narrower than a pixel.
    const seen = row.spans.filter((s) => s.end > this.start && s.start < this.start + this.width);
    for (const span of [...seen.filter((s) => !s.fill), ...seen.filter((s) => s.fill)]) {
      const left = Math.max(span.start - this.start, 0) * scale;
      const width = Math.min(span.end - this.start, this.width) * scale - left;
      // A merged span is filled as far as it was busy.
      const filled = height * span.fill;
      pen.fillStyle = span.rest;
      if (span.fill < 1) pen.fillRect(LABEL_WIDTH + left, top, width, height - filled);
      pen.fillStyle = span.colour;
      pen.fillRect(LABEL_WIDTH + left, top + height - filled, width, filled);
      if (height < 12 || width < 24 || pen.measureText(span.text).width + 8 > width) continue;
      pen.fillStyle = span.ink;
      pen.fillText(span.text, LABEL_WIDTH + left + 4, top + height / 2);
    }
  }
}
