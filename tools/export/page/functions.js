// SPDX-License-Identifier: GPL-2.0-or-later
// The table of the selection's hottest functions.
/* global byId, element, number, plural, percent, duration, onKeys, matcher */
/* exported Functions */

const FUNCTIONS_SHOWN = 300;
const SORT_KEYS = ['own', 'total', 'name', 'file'];

class Functions {
  constructor(capture, view) {
    Object.assign(this, { capture, view, box: byId('functions'), key: 'own', reversed: false });
    this.body = this.box.querySelector('tbody');
    this.headings = [...this.box.querySelectorAll('th')];
    for (const heading of this.headings)
      heading.addEventListener('click', () =>
        this.sort(heading.dataset.key, heading.dataset.key === this.key && !this.reversed));
    byId('search').addEventListener('input', () => this.draw());
    onKeys(this.box, {
      ArrowDown: ({ target }) => this.focus(target.matches('tr') ? target.nextSibling : this.body.firstChild),
      ArrowUp: event => this.focus(event.target.matches('tr') && event.target.previousSibling),
      Enter: event => event.target.matches('tr') && event.target.click(),
    });
  }

  focus(row) {
    if (row)
      row.focus();
  }

  sort(key, reversed) {
    Object.assign(this, { key: SORT_KEYS.includes(key) ? key : 'own', reversed });
    this.draw();
  }

  // The sums are made when they are next shown.
  update() {
    this.rows = null;
    this.draw();
  }

  draw() {
    if (this.box.hidden)
      return;
    const { key } = this;
    const byText = key === 'name' || key === 'file';
    const descending = this.reversed === byText;
    const order = (a, b) => (descending ? -1 : 1) * (a[key] < b[key] ? -1 : a[key] > b[key] ? 1 : 0) ||
      b.own - a.own || b.total - a.total || a.label - b.label;
    const matches = matcher(byId('search').value) || (() => false);
    this.rows = this.rows || this.capture.functions();
    const rows = this.rows.filter(row => matches(row.name)).sort(order);
    for (const heading of this.headings)
      heading.ariaSort = heading.dataset.key !== key ? null : descending ? 'descending' : 'ascending';
    this.body.replaceChildren(...rows.slice(0, FUNCTIONS_SHOWN).map(row => this.row(row)));
    this.box.scrollTop = 0;
    byId('functions-status').textContent = [
      (rows.length > FUNCTIONS_SHOWN ? `The first ${FUNCTIONS_SHOWN} of ` : '') +
        plural(rows.length, 'function'),
      'Own is in the function itself; total adds what it calls',
      'Click one to find it in the flame graph',
    ].join('  ·  ');
  }

  cell(samples) {
    const { sampleTime } = this.capture.data;
    const share = percent(samples, this.view.selection.samples);
    const amount = sampleTime ? duration(samples * sampleTime / 1000) : number(samples);
    const cell = element('td', '', samples ? amount : '–', element('span', 'share', samples ? share : ''));
    cell.style.setProperty('--part', share);
    cell.title = this.capture.sizeOf(samples);
    return cell;
  }

  row({ name, file, own, total }) {
    const row = element('tr', '', this.cell(own), this.cell(total),
      element('td', '', name), element('td', '', file));
    row.title = `${name}\n${file}`;
    row.tabIndex = -1;
    row.addEventListener('click', () => this.view.findFunction(name));
    return row;
  }
}
