// SPDX-License-Identifier: GPL-2.0-or-later
// Keeps what is shown in the address, after the #, so that Back, a reload and a link lead to it.
/* global byId, OWN_IDS */
/* exported keepInAddress */

const ADDRESS_DELAY = 150; // milliseconds; browsers limit how often the address may change

function describeView(view) {
  const { capture, range, flame, functions } = view;
  return new URLSearchParams(Object.entries({
    item: view.selection.number,
    from: range !== view.whole && range.from,
    to: range !== view.whole && range.to,
    ids: view.viewpoint !== capture.host && (view.viewpoint ? view.viewpoint.index : OWN_IDS),
    show: view.mode !== 'flame' && view.mode,
    merge: Number(byId('merge').checked),
    zoom: flame.zoomed,
    sort: functions.key !== 'own' && functions.key,
    reverse: Number(functions.reversed),
    search: byId('search').value,
    filter: byId('filter').value,
  }).filter(([, value]) => value)).toString();
}

// The address may be of an older page, or typed: what does not fit is left out.
function restoreView(view) {
  const wanted = new URLSearchParams(location.hash.slice(1));
  const whole = key => Math.max(Math.floor(Number(wanted.get(key))) || 0, 0);
  const { capture, flame } = view;
  const [from, to] = ['from', 'to'].map(key => Number(wanted.get(key)));
  const known = [...byId('viewpoint').options].some(option => option.value === wanted.get('ids'));
  byId('merge').checked = wanted.has('merge');
  flame.query = byId('search').value = wanted.get('search') || '';
  view.functions.sort(wanted.get('sort'), wanted.has('reverse'));
  view.setViewpoint(known ? wanted.get('ids') : capture.host.index);
  view.setMode(wanted.get('show'));
  if (Number.isFinite(from) && to > from)
    view.timeline.show(from, to - from);
  else
    view.setRange(view.whole);
  view.select(capture.items[whole('item')] || capture.root);
  view.tree.filter(byId('filter').value = wanted.get('filter') || '');
  if (flame.totals[whole('zoom')] && whole('zoom'))
    flame.zoom(whole('zoom'));
}

function keepInAddress(view) {
  let timer;
  const save = () => {
    const state = describeView(view);
    if (state !== location.hash.slice(1))
      history.replaceState(null, '', location.href.split('#')[0] + (state && '#' + state));
  };
  if (location.hash)
    restoreView(view);
  addEventListener('hashchange', () => restoreView(view));
  for (const type of ['click', 'keydown', 'input', 'pointerup', 'wheel'])
    addEventListener(type, () => {
      clearTimeout(timer);
      timer = setTimeout(save, ADDRESS_DELAY);
    }, { capture: true, passive: true });
}
