// SPDX-License-Identifier: GPL-2.0-or-later
// The flame graph of the selection, with callers above what they call or, inverted, below.
/* global byId, clamp, number, plural, percent, hash, theme, Surface, onKeys, KIND */
/* exported Flame, matcher */

const FLAME_ROW = 20;
const NARROWEST = 1.5; // pixels; thinner boxes are drawn together, as one blank run
const PLACES_NAMED = 4;

// A test of names for a text or a /regular expression/; null if it is not one.
function matcher(query) {
  const [, pattern] = /^\/(.+)\/$/.exec(query) || [];
  try {
    const expression = new RegExp(pattern || query.replace(/[^\w\s]/g, '\\$&'), 'i');
    return name => expression.test(name);
  } catch (error) {
    return null;
  }
}

class Flame {
  constructor(capture) {
    Object.assign(this, { capture, zoomed: 0, cursor: 0, hovered: -1, rows: [], query: '', inverted: false });
    this.mergedPlaces = new Map();
    this.surface = new Surface(byId('flame'), () => this.draw());
    const { canvas, box } = this.surface;
    canvas.addEventListener('mousemove', event => this.hover(this.nodeAt(event)));
    canvas.addEventListener('mouseleave', () => this.hover(-1));
    canvas.addEventListener('click', event => this.zoom(this.nodeAt(event)));
    box.addEventListener('focus', () => this.draw());
    box.addEventListener('blur', () => this.draw());
    byId('unzoom').addEventListener('click', () => this.zoom(0));
    byId('merge').addEventListener('change', () => this.update());
    byId('search').addEventListener('input', event => this.search(event.target.value));
    onKeys(byId('search'), { Enter: () => this.toNextMatch() });
    onKeys(box, {
      ArrowUp: () => this.moveTo(this.tree.parents[this.cursor]),
      ArrowDown: () => this.moveTo(this.widest(this.children(this.cursor))),
      ArrowLeft: () => this.moveAlong(-1),
      ArrowRight: () => this.moveAlong(1),
      Enter: () => this.zoom(this.cursor),
    });
  }

  update() {
    const merged = byId('merge').checked;
    const tree = this.capture.tree(merged, this.inverted);
    this.totals = this.capture.totals(tree);
    this.mergedPlaces = merged && !this.inverted ? this.capture.placesMergedIn(tree) : new Map();
    if (tree !== this.tree || !this.totals[this.zoomed])
      this.zoomed = 0;
    Object.assign(this, { tree, cursor: this.zoomed, hovered: -1 });
    this.search(this.query);
  }

  name(node) {
    return !node && this.tree.twins ? 'all' : this.capture.nameOf(this.tree.labels[node]);
  }

  // A merged process says what it adds up, since nothing above it does.
  caption(node) {
    const places = this.mergedPlaces.get(node);
    if (!places)
      return this.name(node);
    const kind = places.every(place => place.runtime) ? 'container' : 'namespace';
    return `${this.name(node)} in ${places.length > 1 ? plural(places.length, kind) : places[0].name}` +
      `: ${this.capture.sizeOf(this.totals[node])}`;
  }

  namePlaces(node) {
    const names = (this.mergedPlaces.get(node) || []).map(place => place.name);
    const more = names.length > PLACES_NAMED ? ` and ${number(names.length - PLACES_NAMED)} more` : '';
    return names.length > 1 && names.slice(0, PLACES_NAMED).join(', ') + more;
  }

  // Those with samples, by name, so that a box keeps its place when the selection changes.
  children(node) {
    const found = [];
    for (let child = this.tree.firstChild[node]; child; child = this.tree.sibling[child])
      if (this.totals[child])
        found.push(child);
    return found.sort((a, b) => {
      const left = this.name(a), right = this.name(b);
      return left < right ? -1 : left > right ? 1 : a - b;
    });
  }

  widest(nodes) {
    return nodes.reduce((best, node) => best < 0 || this.totals[node] > this.totals[best] ? node : best, -1);
  }

  // Finds the outermost frames that match, so that a sample counts once however many of its do.
  search(query) {
    const { parents, labels } = this.tree;
    const matches = query && matcher(query);
    Object.assign(this, { query, found: [], matched: null, leads: null, tour: null });
    if (matches) {
      const covered = new Uint8Array(parents.length);
      this.matched = new Uint8Array(this.capture.data.labels.length / 3).map((_, label) =>
        this.capture.kindOf(label) > KIND.TASK && matches(this.capture.nameOf(label)));
      for (let node = 0; node < parents.length; node++) {
        if (this.matched[labels[node]] && !covered[parents[node]] && this.totals[node])
          this.found.push(node);
        covered[node] = covered[parents[node]] | this.matched[labels[node]];
      }
      this.leads = new Uint8Array(parents.length);
      for (const match of this.found)
        for (let node = match; node >= 0 && !this.leads[node]; node = parents[node])
          this.leads[node] = 1;
    }
    this.layOut();
    this.showMatch();
  }

  // A run of thin boxes is marked if there is a match in it, or below it.
  isMarked(box) {
    return box.node < 0 ? box.leads : Boolean(this.matched && this.matched[this.tree.labels[box.node]]);
  }

  // Scrolls to the first row with a match, unless one is in sight.
  showMatch() {
    const { scrollTop, clientHeight } = this.surface.box;
    const depths = [...this.rows.keys()].filter(depth => this.rows[depth].some(box => this.isMarked(box)));
    const inSight = depth =>
      depth * FLAME_ROW >= scrollTop && (depth + 1) * FLAME_ROW <= scrollTop + clientHeight;
    if (depths.length && !depths.some(inSight))
      this.scrollTo(depths[0]);
  }

  scrollTo(depth) {
    const { box } = this.surface;
    const top = depth * FLAME_ROW;
    box.scrollTop = clamp(box.scrollTop, top + 3 * FLAME_ROW - box.clientHeight, top - FLAME_ROW);
    this.draw();
  }

  liesIn(node, outer) {
    while (node > outer)
      node = this.tree.parents[node];
    return node === outer;
  }

  // Those below the zoomed frame, or that frame itself if it or one of its callers matches.
  foundInZoom() {
    if (this.found.some(node => this.liesIn(this.zoomed, node)))
      return [this.zoomed];
    return this.found.filter(node => this.liesIn(node, this.zoomed));
  }

  countMatches() {
    const sum = this.foundInZoom().reduce((total, node) => total + this.totals[node], 0);
    const share = percent(sum, this.totals[this.zoomed]) + (this.zoomed ? ' of the zoom' : '');
    byId('matches').textContent = !this.query ? '' : !this.matched ? 'Not a regular expression'
      : `${this.capture.sizeOf(sum)} (${share})`;
  }

  // Goes round the matches of the zoom in which it began.
  toNextMatch() {
    if (!this.tour || !this.tour.includes(this.zoomed))
      this.tour = this.foundInZoom().sort((a, b) => this.totals[b] - this.totals[a]);
    if (this.tour.length)
      this.zoom(this.tour[(this.tour.indexOf(this.zoomed) + 1) % this.tour.length]);
  }

  zoom(node) {
    if (node < 0)
      return;
    this.zoomed = node;
    this.layOut();
    this.moveTo(node);
  }

  moveTo(node) {
    if (node < 0)
      return;
    this.cursor = node;
    this.hovered = -1;
    if (!(this.rows[this.tree.depths[node]] || []).some(each => each.node === node)) {
      this.zoomed = node;
      this.layOut();
    }
    this.scrollTo(this.tree.depths[node]);
  }

  moveAlong(step) {
    const row = (this.rows[this.tree.depths[this.cursor]] || []).filter(each => each.node >= 0);
    const next = row[row.findIndex(each => each.node === this.cursor) + step];
    if (next)
      this.moveTo(next.node);
  }

  hover(node) {
    if (node === this.hovered)
      return;
    this.hovered = node;
    this.surface.canvas.style.cursor = node < 0 ? '' : 'pointer';
    this.draw();
  }

  nodeAt(event) {
    const { x, y } = this.surface.point(event);
    const row = this.rows[Math.floor((y + this.surface.top) / FLAME_ROW)] || [];
    const box = row.find(each => x >= each.x && x < each.x + each.width);
    return box ? box.node : -1;
  }

  layOut() {
    const width = this.laidOutFor = this.surface.width;
    const scale = width / this.totals[this.zoomed];
    this.rows = [];
    if (this.totals[0]) {
      for (let node = this.zoomed; node >= 0; node = this.tree.parents[node])
        this.rows.push([{ node, x: 0, width, above: node !== this.zoomed }]);
      this.rows.reverse();
      for (let row; (row = this.rowBelow(this.rows[this.rows.length - 1], scale)).length;)
        this.rows.push(row);
    }
    this.countMatches();
    byId('unzoom').hidden = !this.zoomed;
    this.draw();
  }

  rowBelow(above, scale) {
    const row = [];
    for (const parent of above.filter(box => box.node >= 0)) {
      let x = parent.x, run = null;
      for (const node of this.children(parent.node)) {
        const width = this.totals[node] * scale;
        if (width >= NARROWEST) {
          row.push({ node, x, width });
          run = null;
        } else if (run) {
          run.width += width;
        } else {
          row.push(run = { node: -1, x, width });
        }
        if (run && this.leads && this.leads[node])
          run.leads = true;
        x += width;
      }
    }
    return row;
  }

  colour(node) {
    if (node < 0)
      return theme.line;
    const label = this.tree.labels[node];
    const spread = hash(this.capture.nameOf(label));
    switch (this.capture.kindOf(label)) {
    case KIND.PLACE: return theme.ofPlace(this.capture.detailOf(label));
    case KIND.TASK: return theme.shade(220, 22, 7);
    case KIND.USER: return theme.shade(20 + 16 * spread, 92, 1 - 4 * spread);
    case KIND.KERNEL: return theme.shade(348 + 14 * spread, 68, 2 + 3 * spread);
    case KIND.PYTHON: return theme.shade(196 + 16 * spread, 72, 1 - 4 * spread);
    case KIND.JAVA: return theme.shade(112 + 24 * spread, 52, -2 - 4 * spread);
    default: return theme.shade(30, 8, 4);
    }
  }

  draw() {
    const surface = this.surface;
    if (!this.tree)
      return;
    if (this.laidOutFor !== surface.width) {
      this.layOut();
      return;
    }
    surface.begin(this.rows.length * FLAME_ROW);
    const focused = surface.box.matches(':focus-visible');
    const first = Math.floor(surface.top / FLAME_ROW);
    this.rows.slice(first, first + surface.height / FLAME_ROW + 2).forEach((row, i) => {
      const y = (first + i) * FLAME_ROW - surface.top;
      for (const box of row) {
        const { node, x, width, above } = box;
        const inner = width > 3 ? width - 1 : width;
        surface.pen.globalAlpha = above ? 0.55 : 1;
        if (this.isMarked(box))
          surface.fill(theme.match, x, y, Math.max(inner, NARROWEST), FLAME_ROW - 1);
        else
          surface.fill(this.colour(node), x, y, inner, FLAME_ROW - 1);
        surface.pen.globalAlpha = 1;
        if (node >= 0)
          surface.text(theme.text, this.caption(node), x + 5, y + FLAME_ROW / 2, inner - 8);
        if (node >= 0 && (node === this.hovered || (focused && node === this.cursor)))
          surface.outline(theme.text, x, y, inner, FLAME_ROW - 1);
      }
    });
    if (!this.rows.length)
      surface.text(theme.faint, 'No samples here.', 0, FLAME_ROW, surface.width);
    this.describe(this.hovered >= 0 ? this.hovered : focused || this.zoomed ? this.cursor : -1);
  }

  describe(node) {
    let text = !this.rows.length ? ''
      : this.inverted ? 'Each running function is above its callers. Click to zoom.'
        : 'Click a frame to zoom. Kernel code is red, native code orange, Python blue, Java green.';
    if (node >= 0 && this.rows.length) {
      const total = this.totals[node];
      const own = this.children(node).reduce((left, child) => left - this.totals[child], total);
      const detail = this.capture.detailOf(this.tree.labels[node]);
      text = [`${this.capture.sizeOf(total)} (${percent(total, this.totals[0])})`,
        !this.inverted && `${number(own)} own`, this.name(node), typeof detail === 'string' && detail,
        this.namePlaces(node)].filter(Boolean).join('  ·  ');
    }
    if (byId('flame-status').textContent !== text)
      byId('flame-status').textContent = text;
  }
}
