// SPDX-License-Identifier: GPL-2.0-or-later
// The page of nsdump diff: the flame graph of two profiles, as diff_page.c writes them.
//   sides    unit (the weight of one core, or of the whole), duration, texts (title, then gaps)
//   labels   name, kind, the name of a file; -1 is no name
//   nodes    distance back to the parent, label, samples and weight before, the same after,
//            noise, whether the change exceeds that
/* global byId, element, number, plural, duration, theme, onKeys, CallTree, Flame */

const NODE_FIELDS = 8;
const SIDES = ['Before', 'After'];
const RED = 2, BLUE = 216;

class Comparison {
  constructor(data) {
    const each = new Int32Array(data.nodes.length / NODE_FIELDS);
    this.data = data;
    this.calls = new CallTree(each.map((_, node) => node - this.field(node, 0)),
      each.map((_, node) => this.field(node, 1)));
  }

  field(node, index) {
    return this.data.nodes[node * NODE_FIELDS + index] || 0;
  }

  samples(node, side) {
    return this.field(node, 2 + 2 * side);
  }

  amount(node, side) {
    return this.field(node, 3 + 2 * side) / this.data.sides[side].unit;
  }

  change(node) {
    return this.amount(node, 1) - this.amount(node, 0);
  }

  noise(node) {
    return this.field(node, 6);
  }

  isSignificant(node) {
    return this.field(node, 7) === 1;
  }

  nameOf(label) {
    return this.data.names[this.data.labels[3 * label]] ?? 'all';
  }

  kindOf(label) {
    return this.data.labels[3 * label + 1];
  }

  detailOf(label) {
    return this.data.names[this.data.labels[3 * label + 2]];
  }

  format(amount) {
    return this.data.inCores ? amount.toFixed(3) : `${(100 * amount).toFixed(2)}%`;
  }

  formatChange(change) {
    return (change < 0 ? '−' : '+') + this.format(Math.abs(change));
  }

  formatBoth(before, after) {
    return `${this.format(before)} → ${this.format(after)}${this.data.inCores ? ` ${this.data.unit}` : ''}`;
  }
}

// From 0 to 1: how much of the frame is new, or gone.
const changeColour = (hue, part) =>
  theme.shade(hue, 55 + 40 * part, theme.name === 'dark' ? 12 * part - 8 : 10 - 22 * part);
const quietColour = () => theme.shade(220, 6, theme.name === 'dark' ? -10 : 9);

class DiffFlame extends Flame {
  // With the widths of one side alone, what only the other has would not show.
  update() {
    const { capture } = this;
    const widths = byId('widths').value;
    this.tree = capture.calls;
    this.totals = Float64Array.from(this.tree.parents, (_, node) =>
      (widths === 'after' ? 0 : capture.amount(node, 0)) +
      (widths === 'before' ? 0 : capture.amount(node, 1)));
    if (!this.totals[this.zoomed])
      this.zoomed = 0;
    Object.assign(this, { cursor: this.zoomed, hovered: -1 });
    this.search(this.query);
  }

  caption(node) {
    const { capture } = this;
    return this.name(node) +
      (capture.isSignificant(node) ? `  ${capture.formatChange(capture.change(node))}` : '');
  }

  colour(node) {
    const { capture } = this;
    if (node < 0)
      return theme.line;
    if (!capture.isSignificant(node))
      return quietColour();
    const change = capture.change(node);
    return changeColour(change > 0 ? RED : BLUE,
      Math.abs(change) / Math.max(capture.amount(node, 0), capture.amount(node, 1)));
  }

  countMatches() {
    const found = this.foundInZoom();
    const sum = side => found.reduce((total, node) => total + this.capture.amount(node, side), 0);
    byId('matches').textContent = !this.query ? '' : !this.matched ? 'Not a regular expression'
      : this.capture.formatBoth(sum(0), sum(1));
  }

  describe(node) {
    const { capture } = this;
    let text = this.rows.length ? 'Click a frame to zoom. A frame includes what it calls.' : '';
    if (node >= 0 && this.rows.length) {
      const verdict = capture.isSignificant(node) ? 'beyond' : 'within';
      text = [capture.formatBoth(capture.amount(node, 0), capture.amount(node, 1)),
        `${capture.formatChange(capture.change(node))}, ${verdict} the noise of ` +
          capture.format(capture.noise(node)),
        `${number(capture.samples(node, 0))} → ${plural(capture.samples(node, 1), 'sample')}`,
        this.name(node), capture.detailOf(this.tree.labels[node])].filter(Boolean).join('  ·  ');
    }
    if (byId('flame-status').textContent !== text)
      byId('flame-status').textContent = text;
  }
}

function fillSides(comparison) {
  const { sides, inCores } = comparison.data;
  const gaps = sides.flatMap((side, i) => side.texts.slice(1).map(gap => `${SIDES[i]}: ${gap}`));
  document.title = `${sides[0].texts[0]} → ${sides[1].texts[0]} – nsdump diff`;
  sides.forEach((side, i) => byId('sides').append(element('dt', '', SIDES[i]), element('dd', '', [
    inCores && `${comparison.format(comparison.amount(0, i))} ${comparison.data.unit}`,
    plural(comparison.samples(0, i), 'sample'), side.duration && duration(side.duration), side.texts[0],
  ].filter(Boolean).join('  ·  '))));
  byId('gaps-button').hidden = !gaps.length;
  byId('gaps-button').textContent = plural(gaps.length, 'caveat');
  byId('gaps').querySelector('ul').append(...gaps.map(gap => element('li', '', gap)));
}

function fillLegend(inCores) {
  const entry = (colour, text) => {
    const swatch = element('span', 'swatch');
    swatch.style.background = colour;
    return [swatch, text];
  };
  byId('legend').replaceChildren(
    ...entry(changeColour(RED, 0.8), inCores ? 'hotter' : 'a larger share'),
    ...entry(changeColour(BLUE, 0.8), inCores ? 'cooler' : 'a smaller share'),
    ...entry(quietColour(), 'within sampling noise' + (inCores ? '' : '.  CPU time is not known.')));
}

function startDiff() {
  const prefersDark = matchMedia('(prefers-color-scheme: dark)');
  const comparison = new Comparison(JSON.parse(byId('data').textContent));
  const flame = new DiffFlame(comparison);
  const setDark = dark => {
    theme.set(dark ? 'dark' : 'light');
    fillLegend(comparison.data.inCores);
    flame.draw();
  };
  const switchTheme = () => setDark(theme.name !== 'dark');
  const unlessTyping = action => event => !event.target.closest('input, select, dialog') && action();
  const clearSearch = () => {
    flame.search(byId('search').value = '');
    byId('flame').focus();
  };
  setDark(prefersDark.matches);
  fillSides(comparison);
  flame.update();
  onKeys(byId('search'), { Escape: clearSearch });
  onKeys(document.body, {
    '/': unlessTyping(() => byId('search').select()),
    t: unlessTyping(switchTheme),
    Escape: unlessTyping(() => flame.query ? clearSearch() : flame.zoom(0)),
  });
  byId('widths').addEventListener('change', () => flame.update());
  byId('theme').addEventListener('click', switchTheme);
  byId('gaps-button').addEventListener('click', () => byId('gaps').showModal());
  prefersDark.addEventListener('change', () => setDark(prefersDark.matches));
}

startDiff();
