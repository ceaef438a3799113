// SPDX-License-Identifier: GPL-2.0-or-later
// What the three panes share (selection, time range, whose ids are shown), and the page's controls.
/* global byId, element, plural, percent, duration, theme, onKeys, Capture, Tree, Flame, Timeline */
/* global Functions, keepInAddress */

const OWN_IDS = 'own';
const MODES = ['flame', 'inverted', 'functions'];

function clearInput(id) {
  byId(id).value = '';
  byId(id).dispatchEvent(new Event('input'));
}

class View {
  constructor(capture) {
    this.capture = capture;
    this.selection = capture.root;
    this.viewpoint = capture.host;
    this.range = this.whole = { from: 0, to: capture.data.duration + 1 };
    this.tree = new Tree(capture, this);
    this.flame = new Flame(capture);
    this.functions = new Functions(capture, this);
    this.timeline = new Timeline(capture, this);
    this.showMode(MODES[0]);
    capture.select(this.selection);
    this.setRange(this.whole);
  }

  select(item) {
    this.selection = item;
    this.capture.select(item);
    this.tree.reveal(item);
    this.flame.zoomed = 0;
    this.updateGraphs();
    this.timeline.reveal(item);
  }

  setRange(range) {
    this.range = range;
    this.capture.count(range);
    this.tree.update();
    this.updateGraphs();
  }

  updateGraphs() {
    const { name, samples } = this.selection;
    byId('selection').textContent =
      `${name}: ${this.capture.sizeOf(samples)} (${percent(samples, this.capture.root.samples)})`;
    this.flame.update();
    this.functions.update();
    this.timeline.update();
  }

  showMode(mode) {
    const table = mode === 'functions';
    this.mode = mode;
    this.flame.inverted = mode === 'inverted';
    for (const button of byId('modes').children)
      button.setAttribute('aria-pressed', button.value === mode);
    byId('flame').hidden = byId('flame-status').hidden = byId('merging').hidden = table;
    byId('functions').hidden = byId('functions-status').hidden = !table;
  }

  setMode(mode) {
    const focused = this.graph.contains(document.activeElement);
    this.showMode(MODES.includes(mode) ? mode : MODES[0]);
    this.flame.zoomed = this.flame.surface.box.scrollTop = 0;
    this.flame.update();
    this.functions.draw();
    if (focused)
      this.graph.focus();
  }

  get graph() {
    return byId(this.mode === 'functions' ? 'functions' : 'flame');
  }

  findFunction(name) {
    this.flame.query = byId('search').value = `/^${name.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')}$/`;
    this.setMode('flame');
  }

  // Takes the index of a namespace, or OWN_IDS.
  setViewpoint(value) {
    byId('viewpoint').value = value;
    this.viewpoint = value === OWN_IDS ? null : this.capture.places[value];
    this.redraw();
  }

  setTheme(name) {
    theme.set(name);
    this.redraw();
  }

  redraw() {
    this.tree.draw();
    this.flame.draw();
    this.timeline.draw();
  }

  // Undoes one thing: in the timeline its zoom first, elsewhere the flame graph's.
  back() {
    const ranged = this.range !== this.whole;
    if (ranged && document.activeElement === byId('timeline'))
      this.setRange(this.whole);
    else if (this.flame.query)
      clearInput('search');
    else if (this.flame.zoomed)
      this.flame.zoom(0);
    else if (this.selection !== this.capture.root)
      this.select(this.capture.root);
    else if (ranged)
      this.setRange(this.whole);
  }

  idOf(item) {
    return String(this.capture.idIn(item, this.viewpoint) || '–');
  }

  lifetimeOf(item) {
    if (!this.capture.data.duration)
      return '';
    if (item.runs)
      return `${plural(item.runs.length, 'run')}, ` +
        `${duration(item.runs.reduce((sum, run) => sum + run.to - run.from, 0))} in all`;
    if (item.guessed)
      return 'not known: its exit was not seen';
    if (!item.born && !item.ended && item.to - item.from === this.capture.data.duration)
      return 'the whole capture';
    return (item.born && item.ended ? '' : 'at least ') + duration(item.to - item.from);
  }
}

function fillHeader(capture) {
  const { data } = capture;
  const namespaces = capture.places.filter(place => !place.guest && !place.apart);
  // One that moved between containers is listed in each.
  const processes = new Set(capture.processes.filter(process => process.ids[0][0] > 0)
    .map(process => `${process.ids[0][0]} ${process.from}`));
  const names = new Map();
  document.title = `${data.title} – nsdump`;
  byId('title').textContent = data.title;
  byId('summary').textContent = [
    plural(capture.times.length, 'sample'), data.duration && duration(data.duration),
    plural(processes.size, 'process', 'processes'), plural(namespaces.length, 'namespace'),
  ].filter(Boolean).join('  ·  ');
  byId('part').hidden = !data.part;
  byId('part').textContent = byId('part').title = data.part ? `Only a part: ${data.part}` : '';
  byId('summary').title = [
    data.date, data.hostname, data.kernel && `Linux ${data.kernel}`, `Source: ${data.source}`,
    data.event + (data.frequency ? ` at ${data.frequency} Hz` : ''),
    data.duration && `Starts at ${(data.start / 1e6).toFixed(6)} s on the capture's clock`,
  ].filter(Boolean).join('\n');
  byId('slowed').hidden = !data.slowed.length;
  byId('slowed').append(...data.slowed.map(line => element('p', '', line)));
  byId('gaps-button').hidden = !data.gaps.length;
  byId('gaps-button').textContent = plural(data.gaps.length, 'caveat');
  byId('gaps').querySelector('ul').append(...data.gaps.map(gap => element('li', '', gap)));
  namespaces.forEach(place => names.set(place.name, names.has(place.name)));
  for (const place of namespaces)
    byId('viewpoint').add(
      new Option(place.name + (names.get(place.name) && place.id ? ` (id:${place.id})` : ''), place.index));
  byId('viewpoint').add(new Option('each task’s own namespace', OWN_IDS), 1);
}

function bindControls(view) {
  const switchTheme = () => view.setTheme(theme.name === 'dark' ? 'light' : 'dark');
  const showHelp = () => byId('help').showModal();
  const keys = {
    1: () => byId('tree').focus(),
    2: () => view.graph.focus(),
    3: () => byId('timeline').focus(),
    '/': () => byId('search').select(),
    '?': showHelp,
    f: () => byId('filter').select(),
    g: () => view.setMode(MODES[(MODES.indexOf(view.mode) + 1) % MODES.length]),
    i: () => view.setViewpoint(view.viewpoint === view.capture.host ? OWN_IDS : view.capture.host.index),
    v: () => view.setViewpoint(view.selection.place.namespace.index),
    m: () => byId('merge').click(),
    t: switchTheme,
    Escape: () => view.back(),
  };
  const typing = event => event.target.closest('input[type=search], select, dialog');
  onKeys(document.body, Object.fromEntries(Object.entries(keys)
    .map(([key, action]) => [key, event => !typing(event) && action()])));
  for (const input of ['search', 'filter'])
    onKeys(byId(input), {
      Escape: () => {
        clearInput(input);
        (input === 'search' ? view.graph : byId('tree')).focus();
      },
    });
  for (const button of byId('modes').children)
    button.addEventListener('click', () => view.setMode(button.value));
  byId('theme').addEventListener('click', switchTheme);
  byId('help-button').addEventListener('click', showHelp);
  byId('gaps-button').addEventListener('click', () => byId('gaps').showModal());
  byId('viewpoint').addEventListener('change', event => view.setViewpoint(event.target.value));
}

function start() {
  const prefersDark = matchMedia('(prefers-color-scheme: dark)');
  const preferred = () => prefersDark.matches ? 'dark' : 'light';
  const capture = new Capture(JSON.parse(byId('data').textContent));
  theme.set(preferred());
  fillHeader(capture);
  const view = new View(capture);
  bindControls(view);
  keepInAddress(view);
  prefersDark.addEventListener('change', () => view.setTheme(preferred()));
}

start();
