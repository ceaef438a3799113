// SPDX-License-Identifier: GPL-2.0-or-later
// The namespace tree, of which only the rows in sight exist, and the details of its selection.
/* global byId, element, clamp, plural, percent, duration, theme, onKeys */
/* exported Tree */

const TREE_ROW = 24;
const OPEN_SIBLINGS = 6; // more namespaces than this side by side start folded

class Tree {
  constructor(capture, view) {
    Object.assign(this, { capture, view, box: byId('tree'), list: byId('tree-rows'), rows: [] });
    this.fold = 'open'; // the property of an item that tells whether it is unfolded
    for (const place of capture.places) {
      const inner = place.children.filter(child => child.kind === 'place');
      inner.forEach(child => child.open = inner.length <= OPEN_SIBLINGS);
    }
    capture.root.open = capture.host.open = true;
    this.box.addEventListener('scroll', () => this.draw());
    new ResizeObserver(() => this.draw()).observe(this.box);
    this.list.addEventListener('click', event => this.click(event));
    byId('filter').addEventListener('input', event => this.filter(event.target.value));
    onKeys(byId('filter'), { Enter: () => this.toFirstMatch(), ArrowDown: () => this.toFirstMatch() });
    onKeys(this.box, {
      ArrowDown: () => this.move(1),
      ArrowUp: () => this.move(-1),
      PageDown: () => this.move(Math.floor(this.box.clientHeight / TREE_ROW)),
      PageUp: () => this.move(-Math.floor(this.box.clientHeight / TREE_ROW)),
      Home: () => this.move(-Infinity),
      End: () => this.move(Infinity),
      ArrowRight: () => view.selection[this.fold] ? this.move(1) : this.toggle(view.selection),
      ArrowLeft: () => view.selection[this.fold] ? this.toggle(view.selection)
        : view.select(view.selection.parent || capture.root),
      Enter: () => this.toggle(view.selection),
      ' ': () => this.toggle(view.selection),
    });
  }

  click(event) {
    const item = this.rows[Math.floor((event.clientY - this.list.getBoundingClientRect().top) / TREE_ROW)];
    if (!item)
      return;
    if (event.detail === 2 || (item.children.length && event.target.matches('.twisty')))
      this.toggle(item);
    else
      this.view.select(item);
  }

  move(rows) {
    const at = this.rows.indexOf(this.view.selection);
    if (this.rows.length)
      this.view.select(this.rows[clamp(at + rows, 0, this.rows.length - 1)]);
  }

  toggle(item) {
    item[this.fold] = !item[this.fold] && item.children.length > 0;
    this.update();
  }

  // Takes ids as the tools print them: 5758, 5758/19, task:5758, pid:[4026532197] and id:239.
  matches(item, text) {
    const [, inode] = /^(?:pid:\[)?(\d+)\]?$/.exec(text) || [];
    const [, nsId] = /^id:(\d+)$/.exec(text) || [];
    // Any pid would be a part of some inode.
    if (item.name.toLowerCase().includes(text) && !(/^\d+$/.test(text) && /^pid:\[/.test(item.name)))
      return true;
    if (item.kind === 'place')
      return !item.apart && (String(item.inode) === inode || (!item.guest && String(item.id) === nsId) ||
        (item.container || '').startsWith(text));
    // The runs of a container are one place, so one run is found by its processes.
    if (item.place.runs && (String(item.ns) === nsId || (!item.place.inode && String(item.inode) === inode)))
      return item.kind === 'process';
    const ids = item.ids.map(level => level[item.kind === 'thread' ? 1 : 0]);
    return `/${ids.join('/')}/`.includes(`/${text.replace(/^task:/, '')}/`);
  }

  // Keeps what matches, what is inside it, the selection, and the way to those. What is unfolded
  // meanwhile is noted apart, so that the tree is as before once the filter is gone.
  filter(query) {
    const text = query.trim().toLowerCase();
    const items = this.capture.items;
    for (const item of items) {
      item.matched = text !== '' && this.matches(item, text);
      item.inMatch = !text || item.matched || Boolean(item.parent && item.parent.inMatch);
      item.hidden = !item.inMatch;
      item.openInFilter = item.open;
    }
    this.fold = text ? 'openInFilter' : 'open';
    items.filter(item => item.matched).forEach(item => this.uncover(item));
    this.uncover(this.view.selection);
    this.update();
    if (text)
      this.box.scrollTop = 0;
    this.scrollTo(this.rows.find(item => item.matched) || this.view.selection);
  }

  uncover(item) {
    item.hidden = false;
    for (let above = item.parent; above; above = above.parent)
      Object.assign(above, { hidden: false, [this.fold]: true });
  }

  countMatches() {
    const outermost = this.capture.items
      .filter(item => item.matched && !(item.parent && item.parent.inMatch));
    const sum = outermost.reduce((total, item) => total + item.samples, 0);
    byId('filtered').hidden = this.fold === 'open';
    byId('filtered').textContent = !outermost.length ? 'Nothing matches'
      : `${plural(outermost.length, 'match', 'matches')}: ${this.capture.sizeOf(sum)} ` +
        `(${percent(sum, this.capture.root.samples)})`;
  }

  toFirstMatch() {
    this.view.select(this.rows.find(item => item.matched) || this.view.selection);
    this.box.focus();
  }

  reveal(item) {
    this.uncover(item);
    this.update();
    this.scrollTo(item);
  }

  scrollTo(item) {
    const top = this.rows.indexOf(item) * TREE_ROW;
    this.box.scrollTop = clamp(this.box.scrollTop, top + TREE_ROW - this.box.clientHeight, top);
    this.draw();
  }

  update() {
    const order = (a, b) => (b.kind === 'place') - (a.kind === 'place') ||
      b.samples - a.samples || a.number - b.number;
    const visit = item => {
      if (item.hidden)
        return;
      this.rows.push(item);
      if (item[this.fold])
        item.children.sort(order).forEach(visit);
    };
    this.rows = [];
    visit(this.capture.root);
    this.list.style.height = this.rows.length * TREE_ROW + 'px';
    this.countMatches();
    this.draw();
    byId('details').replaceChildren(...this.details(this.view.selection));
  }

  draw() {
    const first = Math.max(Math.floor(this.box.scrollTop / TREE_ROW) - 4, 0);
    const count = Math.ceil(this.box.clientHeight / TREE_ROW) + 8;
    const rows = this.rows.slice(first, first + count).map((item, i) => this.row(item, first + i));
    this.list.replaceChildren(...rows);
    this.box.setAttribute('aria-activedescendant', 'item' + this.view.selection.number);
  }

  row(item, position) {
    const twisty = element('span', 'twisty');
    const count = element('span', 'count', item.samples ? this.capture.sizeOf(item.samples, false) : '');
    const id = item.ids ? this.view.idOf(item) : item.runs ? plural(item.runs.length, 'run')
      : item.guest && !item.unplaced ? 'shares ids' : '';
    const row = element('div', `row ${item.kind}${item.samples ? '' : ' quiet'}`, twisty,
      element('span', 'name', item.name), element('span', 'id', id), count);
    if (item.kind === 'place') {
      twisty.after(element('span', 'swatch'));
      twisty.nextSibling.style.background = theme.ofPlace(item, theme.name === 'dark' ? 16 : -16);
    }
    if (item.failed)
      count.previousSibling.before(
        element('span', 'ending failed', item.ending.replace(/^killed by (the )?/, '')));
    twisty.style.marginLeft = Math.min(item.depth * 14, 140) + 'px';
    count.style.setProperty('--part', percent(item.samples, this.capture.root.samples));
    row.style.top = position * TREE_ROW + 'px';
    row.id = 'item' + item.number;
    row.title = item.name;
    row.setAttribute('role', 'treeitem');
    row.setAttribute('aria-level', item.depth + 1);
    row.setAttribute('aria-selected', item === this.view.selection);
    if (item.children.length)
      row.setAttribute('aria-expanded', Boolean(item[this.fold]));
    return row;
  }

  details(item) {
    const { place } = item;
    const facts = [
      [this.capture.data.waits ? 'Time' : 'Samples',
        `${this.capture.sizeOf(item.samples, false)} (${percent(item.samples, this.capture.root.samples)})`],
      ['Lifetime', this.view.lifetimeOf(item)],
      ['Started', item.born && `at +${duration(item.from)}`],
      [item.runs ? 'Last end' : 'Ended', item.ending],
      ['Used', item.usage],
      ['Program', item.program],
      ['Container', place.container && `${place.runtime} ${place.container.slice(0, 12)}`],
      ['Image', place.image],
      ['Namespace', !place.apart && [place.inode && `pid:[${place.inode}]`,
        !place.unplaced && (place.id ? `id:${place.id}` : 'one for each run'),
        !place.unplaced && `level ${place.level}`].filter(Boolean).join(', ')],
    ].filter(([, value]) => value);
    const list = element('dl', '',
      ...facts.flatMap(([key, value]) => [element('dt', '', key), element('dd', '', value)]));
    return [element('h2', '', item.name), ...item.ids ? [this.idTable(item)] : [], list];
  }

  idTable(item) {
    const row = (tag, cells) => element('tr', '', ...cells.map(cell => element(tag, '', cell)));
    return element('table', '', row('th', ['In', 'pid', 'tid', 'ppid']),
      ...this.capture.namespacesOf(item).map((namespace, level) =>
        row('td', [namespace.name, ...item.ids[level].map(id => id > 0 ? id : '–')])));
  }
}
