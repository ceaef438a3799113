// SPDX-License-Identifier: GPL-2.0-or-later
// The timeline's lanes for containers' cgroups, from what html_cgroups.c writes:
//   slowed   the sentences for the page's top
//   cgroups  for each container, the busiest first: its place, `slowed` (more is worse, 0 is not)
//            and its readings, each an array of READING. Times are microseconds, and null is not known
/* global clamp, plural, percent, duration, theme, LANE */
/* exported CgroupLanes */

const READING = ['from', 'length', 'limit', 'inherited', 'usage', 'throttled', 'periods',
  'throttledPeriods', 'cpu', 'memory', 'io', 'high', 'max', 'kills'];
const CGROUPS_SHOWN = 4;
const LEAST_SHARE = 0.02; // a kind of waiting that never reaches this has no lane
const WAITS = [
  { key: 'cpu', name: 'CPU pressure', hue: 45 },
  { key: 'memory', name: 'memory pressure', hue: 295 },
  { key: 'io', name: 'I/O pressure', hue: 205 },
];

const inCores = value => String(Number(value.toPrecision(3)));

class CgroupLanes {
  constructor(timeline) {
    const { data, places } = timeline.capture;
    this.timeline = timeline;
    this.all = data.cgroups.map(({ place, slowed, readings }) => ({
      place: places[place],
      slowed,
      readings: readings.map(values => this.read(values, places[place])),
    })).sort((a, b) => b.slowed - a.slowed);
  }

  read(values, place) {
    const reading = Object.fromEntries(READING.map((key, i) => [key, values[i]]));
    return Object.assign(reading, { to: reading.from + reading.length, of: place });
  }

  // For the places in a set that were slowed, or for the others, over the range that is in view.
  lanes(inside, slowed) {
    const { from, to } = this.timeline.view.range;
    const found = this.all.filter(each => inside.has(each.place) && Boolean(each.slowed) === slowed)
      .map(({ place, readings }) =>
        ({ place, readings: readings.filter(each => each.to > from && each.from < to) }))
      .filter(each => each.readings.length);
    const title = (slowed ? 'Throttled or under pressure' : 'Cgroups') + (found.length > CGROUPS_SHOWN
      ? `: ${CGROUPS_SHOWN} of ${found.length}; select a container to see its own` : '');
    const lanes = found.slice(0, CGROUPS_SHOWN).flatMap(each => this.lanesOf(each));
    return lanes.length ? [{ title, bars: [] }, ...lanes] : [];
  }

  // A lane's `share` is how much of its height a reading fills.
  lanesOf({ place, readings }) {
    const lane = (name, hue, share, more) =>
      ({ bars: [], readings, name: `${place.name}: ${name}`, hue, share, ...more });
    const top = readings.reduce((most, each) =>
      Math.max(most, each.limit || Math.ceil(each.usage / each.length) || 1), 0);
    const limited = readings.every(each => each.limit === top);
    const waits = [
      lane('throttled', 0, each => each.throttledPeriods / (each.periods || 1)),
      ...WAITS.map(({ key, name, hue }) => lane(name, hue, each => each[key] / each.length)),
    ].filter(each => readings.some(reading => each.share(reading) >= LEAST_SHARE));
    const events = readings.some(each => each.high || each.max || each.kills)
      ? [lane('memory events', 330, each => each.high || each.max ? 1 : 0, { marksKills: true })] : [];
    const scale = limited ? `of its limit of ${inCores(top)}` : `of ${inCores(top)}`;
    return [lane(`cores, ${scale}`, 150, each => each.usage / each.length / top),
      ...waits, ...events];
  }

  // Each is wide enough to be seen.
  extent(reading) {
    const { width } = this.timeline.surface;
    const left = clamp(this.timeline.xOf(reading.from), 0, width - 1);
    return [left, clamp(this.timeline.xOf(reading.to), left + 1, width)];
  }

  draw({ readings, name, hue, share, marksKills }, y) {
    const { surface, hovered } = this.timeline;
    const height = LANE - 2;
    for (const reading of readings) {
      const [left, right] = this.extent(reading);
      const filled = Math.ceil(clamp(share(reading), 0, 1) * height - 0.01);
      surface.pen.globalAlpha = reading === hovered ? 1 : 0.4;
      surface.fill(theme.line, left, y, right - left, height);
      surface.pen.globalAlpha = 1;
      surface.fill(theme.shade(hue, 80, -4), left, y + height - filled, right - left, filled);
    }
    for (const reading of readings.filter(each => marksKills && each.kills))
      surface.diamond(theme.failed, Math.min(this.extent(reading)[1], surface.width - 6), y + height / 2, 6);
    surface.text(theme.text, name, 4, y + LANE / 2 - 1, surface.width - 8);
  }

  readingAt({ readings }, x) {
    return readings.find(reading => x >= this.extent(reading)[0] && x <= this.extent(reading)[1]);
  }

  describe(reading) {
    const { length, limit } = reading;
    const waits = WAITS.filter(({ key }) => reading[key] !== null)
      .map(({ key, name }) => `${name} ${percent(Math.min(reading[key], length), length)}`);
    return [
      `${reading.of.name} over ${duration(length)}`,
      reading.usage !== null && `${inCores(reading.usage / length)} cores`,
      limit && `limit ${inCores(limit)}${reading.inherited ? ', a parent cgroup’s' : ''}`,
      reading.throttledPeriods && `throttled in ${reading.throttledPeriods} of ` +
        `${plural(reading.periods, 'period')}, for ${duration(reading.throttled)}`,
      reading.kills && plural(reading.kills, 'OOM kill'),
      reading.max && `at memory.max ${plural(reading.max, 'time')}`,
      reading.high && `above memory.high ${plural(reading.high, 'time')}`,
      ...waits,
    ].filter(Boolean).join('  ·  ');
  }
}
