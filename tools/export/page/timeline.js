// SPDX-License-Identifier: GPL-2.0-or-later
// Lifetimes of the selected namespaces and processes, under a chart of their samples.
/* global byId, clamp, duration, theme, Surface, onKeys, CgroupLanes */
/* exported Timeline */

const LANE = 18;
const AXIS = 16;
const HEAD = 46; // the axis and the chart, which do not scroll
const SHORTEST_BAR = 3; // pixels: a container of a millisecond must still be seen and hit
const NARROW_BAR = 12; // pixels, like the next three
const NARROW_LABEL = 48;
const LONGEST_LABEL = 200;
const LABEL_GAP = 6;
const SHORTEST_RANGE = 10; // microseconds
const DRAG = 4; // pixels

class Timeline {
  constructor(capture, view) {
    Object.assign(this, { capture, view, lanes: [], hovered: null, drag: null });
    this.cgroups = new CgroupLanes(this);
    this.surface = new Surface(byId('timeline'), () => this.draw());
    const { canvas, box } = this.surface;
    canvas.addEventListener('pointerdown', event => this.press(event));
    canvas.addEventListener('pointermove', event => this.pointerMoved(event));
    canvas.addEventListener('pointerup', event => this.release(event));
    canvas.addEventListener('pointercancel', () => this.drag = null);
    canvas.addEventListener('pointerleave', () => this.hover(null));
    canvas.addEventListener('wheel', event => this.wheel(event), { passive: false });
    box.hidden = byId('timeline-status').hidden = !capture.data.duration;
    document.querySelector('main').classList.toggle('timeless', box.hidden);
    byId('whole').addEventListener('click', () => view.setRange(view.whole));
    byId('fit').addEventListener('click', () => this.fit());
    onKeys(box, {
      Enter: () => this.fit(),
      '+': () => this.scale(0.5, 0.5),
      '=': () => this.scale(0.5, 0.5),
      '-': () => this.scale(2, 0.5),
      ArrowLeft: () => this.show(view.range.from - this.span / 4, this.span),
      ArrowRight: () => this.show(view.range.from + this.span / 4, this.span),
    });
  }

  get span() {
    return this.view.range.to - this.view.range.from;
  }

  xOf(time) {
    return (time - this.view.range.from) / this.span * this.surface.width;
  }

  timeAt(x) {
    return this.view.range.from + clamp(x / this.surface.width, 0, 1) * this.span;
  }

  show(from, span) {
    const end = this.view.whole.to;
    const length = Math.min(Math.max(span, SHORTEST_RANGE), end);
    const start = clamp(from, 0, end - length);
    this.view.setRange(length === end ? this.view.whole : { from: start, to: start + length });
  }

  scale(factor, pivot) {
    this.show(this.view.range.from + this.span * pivot * (1 - factor), this.span * factor);
  }

  fit() {
    const { from, to } = this.view.selection;
    const margin = Math.max((to - from) / 20, 1);
    this.show(from - margin, to - from + 2 * margin);
  }

  wheel(event) {
    if (!event.ctrlKey && !event.metaKey)
      return;
    event.preventDefault();
    this.scale(event.deltaY > 0 ? 1.25 : 0.8, this.surface.point(event).x / this.surface.width);
  }

  press(event) {
    if (event.button)
      return;
    const { x } = this.surface.point(event);
    this.drag = [x, x];
    this.surface.canvas.setPointerCapture(event.pointerId);
  }

  pointerMoved(event) {
    if (!this.drag) {
      this.hover(this.itemAt(event) || this.readingAt(event) || this.gapAt(event));
      return;
    }
    this.drag[1] = this.surface.point(event).x;
    this.draw();
  }

  release(event) {
    if (!this.drag)
      return;
    const [left, right] = [this.drag[0], this.surface.point(event).x].sort((a, b) => a - b);
    this.drag = null;
    if (right - left > DRAG)
      this.show(this.timeAt(left), this.timeAt(right) - this.timeAt(left));
    else if (this.itemAt(event))
      this.view.select(this.itemAt(event));
    this.draw();
  }

  hover(item) {
    if (item === this.hovered)
      return;
    this.hovered = item;
    this.surface.canvas.style.cursor = item && item.kind ? 'pointer' : '';
    this.draw();
  }

  laneAt(y) {
    return y >= HEAD && this.lanes[Math.floor((y - HEAD + this.surface.top) / LANE)];
  }

  readingAt(event) {
    const { x, y } = this.surface.point(event);
    const lane = this.laneAt(y);
    return lane && lane.readings ? this.cgroups.readingAt(lane, x) : null;
  }

  itemAt(event) {
    const { x, y } = this.surface.point(event);
    const lane = this.laneAt(y);
    const bar = lane && lane.bars.find(each => x >= each.start - 1 && x <= each.end + 1);
    return bar ? bar.item : null;
  }

  // The times without a recording that are in view, each wide enough to be seen.
  get gapBands() {
    const { from, to } = this.view.range;
    const { width } = this.surface;
    return this.capture.data.unrecorded.filter(gap => gap.to >= from && gap.from < to).map(gap => {
      const left = clamp(this.xOf(gap.from), 0, width - SHORTEST_BAR);
      return { gap, left, right: clamp(this.xOf(gap.to), left + SHORTEST_BAR, width) };
    });
  }

  gapAt(event) {
    const { x } = this.surface.point(event);
    const band = this.gapBands.find(each => x >= each.left - 1 && x <= each.right + 1);
    return band ? band.gap : null;
  }

  label(item) {
    return item.ids ? `${item.name} ${this.view.idOf(item)}` : item.name;
  }

  // A bar takes the room from `start` to `end`. That includes its label if it stands beside it, as
  // it does for a container or the selection when it does not fit inside.
  bar(item, run) {
    const width = this.surface.width;
    const left = clamp(this.xOf(run.from), 0, width - SHORTEST_BAR);
    const right = clamp(this.xOf(run.to), left + SHORTEST_BAR, width);
    const bar = { item, run, left, right, start: left, end: right };
    if (item.kind !== 'place' && item !== this.view.selection)
      return bar;
    const room = Math.min(this.surface.widthOf(this.label(item)), LONGEST_LABEL) + 2 * LABEL_GAP;
    if (room - LABEL_GAP > right - left)
      Object.assign(bar,
        right + room <= width || left < room ? { end: right + room } : { start: left - room });
    return bar;
  }

  // Those that come or go share lanes, first; those that last throughout follow, busiest first.
  pack(title, items) {
    const { from, to } = this.view.range;
    const bars = items.flatMap(item => (item.runs || [item])
      .filter(run => run.to >= from && run.from < to).map(run => this.bar(item, run)));
    const lasts = bar => bar.left < 1 && bar.right > this.surface.width - 1;
    const lanes = [], ends = [];
    for (const bar of bars.filter(each => !lasts(each)).sort((a, b) => a.start - b.start)) {
      let lane = 0;
      while (lane < ends.length && ends[lane] + 1 > bar.start)
        lane++;
      (lanes[lane] = lanes[lane] || { bars: [] }).bars.push(bar);
      ends[lane] = bar.end;
    }
    const lasting = bars.filter(lasts).sort((a, b) => b.item.samples - a.item.samples);
    return bars.length ? [{ title, bars: [] }, ...lanes, ...lasting.map(bar => ({ bars: [bar] }))] : [];
  }

  reveal(item) {
    const { box } = this.surface;
    const top = Math.max(this.lanes.findIndex(lane => lane.bars.some(bar => bar.item === item)), 0) * LANE;
    box.scrollTop = clamp(box.scrollTop, HEAD + top + LANE - box.clientHeight, Math.max(top - LANE, 0));
    this.draw();
  }

  // A selected process is shown among its neighbours, with its threads.
  update() {
    const { capture, view } = this;
    const chosen = view.selection;
    const process = chosen.kind === 'thread' ? chosen.parent : chosen;
    const inside = new Set([chosen.place]);
    for (const place of capture.places)
      if (inside.has(place.parent))
        inside.add(place);
    this.laidOutFor = this.surface.width;
    this.lanes = [
      ...this.cgroups.lanes(inside, true),
      ...this.pack('Namespaces and containers',
        [...inside].filter(place => place.parent && !place.parent.apart)),
      ...this.cgroups.lanes(inside, false),
      ...this.pack('Threads', process.kind === 'process' ? process.children : []),
      ...this.pack('Processes', capture.processes.filter(each => inside.has(each.place))),
    ];
    this.bins = capture.histogram(view.range, Math.max(Math.floor(this.surface.width / 5), 1));
    this.hovered = null;
    this.draw();
  }

  draw() {
    const surface = this.surface;
    if (this.laidOutFor !== surface.width) {
      this.update();
      return;
    }
    surface.begin(HEAD + this.lanes.length * LANE);
    const first = Math.floor(surface.top / LANE);
    this.lanes.slice(first, first + surface.height / LANE + 1)
      .forEach((lane, i) => this.drawLane(lane, HEAD + (first + i) * LANE - surface.top));
    surface.fill(theme.pane, 0, 0, surface.width, HEAD);
    this.drawAxis();
    this.drawChart();
    this.drawGaps();
    if (this.drag && Math.abs(this.drag[1] - this.drag[0]) > DRAG) {
      surface.pen.globalAlpha = 0.2;
      surface.fill(theme.accent, this.drag[0], 0, this.drag[1] - this.drag[0], surface.height);
    }
    this.describe(this.hovered);
  }

  drawLane(lane, y) {
    const { title, bars } = lane;
    const surface = this.surface;
    if (lane.readings)
      this.cgroups.draw(lane, y);
    if (title)
      surface.text(theme.faint, title, 0, y + LANE / 2, surface.width);
    bars.forEach((bar, i) => this.drawBar(bar, y, bars[i + 1] ? bars[i + 1].start : surface.width));
  }

  // The lane is free up to `limit`.
  drawBar({ item, run, left, right, start, end }, y, limit) {
    const surface = this.surface;
    const width = right - left, middle = y + LANE / 2 - 1;
    const strong = theme.name === 'dark' ? 18 : -20;
    const label = this.label(item);
    surface.pen.globalAlpha = item.selected || item === this.hovered ? 1 : 0.45;
    surface.fill(theme.ofPlace(item.place, width < NARROW_BAR ? strong : 0), left, y, width, LANE - 2);
    if (run.failed)
      surface.fill(theme.failed, right - SHORTEST_BAR, y, SHORTEST_BAR, LANE - 2);
    if (item.kind === 'place' && width < NARROW_BAR / 2)
      surface.diamond(run.failed ? theme.failed : theme.ofPlace(item, strong), left + width / 2, middle, 6);
    if (start < left)
      surface.text(theme.text, label, start + LABEL_GAP, middle, left - start - 2 * LABEL_GAP + 1);
    else if (end > right || (width < NARROW_LABEL && limit - right > NARROW_LABEL))
      surface.text(theme.text, label, right + LABEL_GAP, middle, limit - right - LABEL_GAP - 2);
    else
      surface.text(theme.text, label, left + 4, middle, width - 6);
    surface.pen.globalAlpha = 1;
    if (item === this.hovered || item === this.view.selection)
      surface.outline(theme.text, left, y, width, LANE - 2);
  }

  drawAxis() {
    const { from, to } = this.view.range;
    const least = this.span * 100 / Math.max(this.surface.width, 100);
    const power = 10 ** Math.max(Math.floor(Math.log10(least)), 0);
    const step = [1, 2, 5, 10].map(each => each * power).find(each => each >= least);
    const digits = clamp(6 - Math.floor(Math.log10(step)), 0, 6);
    for (let time = Math.ceil(from / step) * step; time < to; time += step) {
      const x = Math.round(this.xOf(time));
      this.surface.fill(theme.line, x, 0, 1, HEAD - 2);
      if (x + 60 < this.surface.width)
        this.surface.text(theme.faint, `${(time / 1e6).toFixed(digits)} s`, x + 4, AXIS / 2, 100);
    }
    this.surface.fill(theme.line, 0, HEAD - 3, this.surface.width, 1);
  }

  drawChart() {
    const most = this.bins.reduce((a, b) => Math.max(a, b), 1);
    const width = this.surface.width / this.bins.length;
    this.bins.forEach((count, i) => {
      const height = Math.ceil(count / most * (HEAD - AXIS - 5));
      this.surface.fill(theme.shade(28, 92, theme.name === 'dark' ? 16 : -14), i * width,
        HEAD - 3 - height, width - 1, height);
    });
  }

  drawGaps() {
    const surface = this.surface;
    for (const { left, right } of this.gapBands) {
      surface.pen.globalAlpha = 0.3;
      surface.fill(theme.faint, left, AXIS, right - left, surface.height);
      surface.pen.globalAlpha = 1;
      surface.text(theme.text, 'nothing recorded', left + 4, (AXIS + HEAD) / 2, right - left - 8);
    }
  }

  describe(item) {
    const { range, whole } = this.view;
    const seconds = time => (time / 1e6).toFixed(this.span < 1e4 ? 6 : 3);
    const timeless = this.surface.box.hidden;
    byId('fit').hidden = timeless || (!this.view.selection.born && !this.view.selection.ended);
    byId('whole').hidden = range === whole;
    byId('range').textContent = timeless ? 'This input has no times.' : range === whole ? ''
      : `${seconds(range.from)} s to ${seconds(range.to)} s (${duration(this.span)})`;
    byId('timeline-status').textContent = !item ? 'Drag to zoom in on a time. Click a bar to select it.'
      : !item.kind ? item.of ? this.cgroups.describe(item) : `Nothing was recorded ${item.text}`
        : [item.name, item.ids && `id ${this.view.idOf(item)} · in ${item.place.name}`,
          this.view.lifetimeOf(item), item.ending && (item.runs ? 'the last: ' : '') + item.ending,
          this.capture.sizeOf(item.samples)].filter(Boolean).join('  ·  ');
  }
}
