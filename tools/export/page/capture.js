// SPDX-License-Identifier: GPL-2.0-or-later
// The capture, as html.c writes it. Times are microseconds from its start. Flat arrays:
//   labels   name, kind, detail (a place, or the name of a file)
//   nodes    distance back to the parent, label; node N is place N while there are places
//   stacks   task, node of the leaf
//   samples  time since the one before, stack
//   periods  of each sample; empty if they are all alike
// unrecorded has the from, to and text of each time without a recording. A suspend has no length.
// sampleTime is the nanoseconds that a sample stands for on average, if its event is a clock or time
// off the CPU. For the latter `waits` is set, and a sample stands for the period before its time.
/* global CallTree, duration, number, plural */
/* exported Capture, KIND */

const KIND = { PLACE: 0, TASK: 1, USER: 2, KERNEL: 3, UNNAMED: 4, PYTHON: 5, JAVA: 6 };

// The rows of the tree are items: places, processes in them, and threads where there are several.
class Capture {
  constructor(data) {
    this.data = data;
    this.places = data.places;
    this.items = [];
    this.processes = [];
    this.trees = new Map();
    this.host = this.places.find(place => !place.apart);
    this.places.forEach((place, index) => this.addPlace(place, index));
    this.root = this.places[0];
    this.addTasks();
    this.places.forEach(place => this.findRuns(place));
    this.readNodes();
    this.times = new Float64Array(data.samples.length / 2);
    for (let i = 0, time = 0; i < this.times.length; i++)
      this.times[i] = time += data.samples[2 * i];
    this.meanPeriod = data.periods.reduce((sum, period) => sum + period, 0) / data.periods.length;
  }

  // In samples of the mean period.
  weightOf(sample) {
    return this.data.periods.length ? this.data.periods[sample] / this.meanPeriod : 1;
  }

  // Waits have all lengths, so their number says little.
  sizeOf(samples, withNoun = true) {
    if (this.data.waits)
      return duration(samples * (this.data.sampleTime || 0) / 1000);
    return withNoun ? plural(samples, 'sample') : number(samples);
  }

  // The microseconds that a sample of `waits` stands for.
  lengthOf(sample) {
    return this.weightOf(sample) * this.data.sampleTime / 1000;
  }

  // Its weight from `from` up to `to`, if it is one of those that count() goes through.
  weightIn(sample, from, to) {
    if (!this.data.waits)
      return this.weightOf(sample);
    const [end, length] = [this.times[sample], this.lengthOf(sample)];
    const inside = Math.min(end, to) - Math.max(end - length, from > 0 ? from : -Infinity);
    return this.weightOf(sample) * Math.max(inside, 0) / length;
  }

  addItem(item, parent) {
    Object.assign(item, { parent, number: this.items.length, children: [], samples: 0 });
    item.depth = parent ? parent.depth + 1 : 0;
    if (parent)
      parent.children.push(item);
    this.items.push(item);
    return item;
  }

  addPlace(place, index) {
    Object.assign(place, { kind: 'place', index, place, name: this.nameOf(place.label) });
    this.addItem(place, this.places[place.parent]);
    place.namespace = place.apart ? this.host : place.guest ? place.parent : place;
    place.unplaced = place.inode !== place.namespace.inode;
  }

  addTasks() {
    const tasks = this.data.tasks;
    const threaded = new Set(tasks.filter((task, i) => task.leader !== i).map(task => task.leader));
    const processes = new Map();
    this.itemOfTask = tasks.map((task, i) => {
      const place = this.places[task.place];
      if (task.leader === i)
        processes.set(i, this.addItem({ ...task, place, kind: 'process' }, place));
      const process = processes.get(task.leader);
      return threaded.has(task.leader) ? this.addItem({ ...task, place, kind: 'thread' }, process)
        : process;
    });
    this.processes = [...processes.values()];
    // A guest lives as long as its processes.
    for (const place of this.places.filter(each => each.guest)) {
      place.from = place.children.reduce((time, each) => Math.min(time, each.from), Infinity);
      place.to = place.children.reduce((time, each) => Math.max(time, each.to), 0);
      place.born = place.children.every(each => each.born);
      place.ended = place.children.every(each => each.ended);
    }
  }

  // A container that was started again is one place, with a namespace for each run.
  findRuns(place) {
    const runs = new Map();
    for (const each of place.children.filter(child => child.kind === 'process')) {
      // runc starts in the container's cgroup, but outside its namespace.
      if (each.ids.length <= place.level)
        continue;
      const run = runs.get(each.ns) || { from: each.from, to: each.to };
      run.to = Math.max(run.to, each.to);
      if (each.ids.length > 1 && each.ids[each.ids.length - 1][0] === 1 && !place.guest)
        Object.assign(run, { ending: each.ending, failed: each.failed });
      runs.set(each.ns, run);
    }
    const last = [...runs.values()].pop() || {};
    Object.assign(place, { ending: last.ending, failed: last.failed });
    place.runs = runs.size > 1 ? [...runs.values()] : null;
  }

  readNodes() {
    const flat = this.data.nodes;
    const parents = new Int32Array(flat.length / 2);
    const labels = new Int32Array(flat.length / 2);
    for (let node = 0; node < parents.length; node++) {
      parents[node] = node - flat[2 * node];
      labels[node] = flat[2 * node + 1];
    }
    this.calls = new CallTree(parents, labels);
  }

  // The call tree as it is, or without its namespaces, or upside down, or both.
  tree(merged, inverted) {
    const first = merged ? this.places.length : 1;
    const key = `${merged} ${inverted}`;
    if (!this.trees.has(key))
      this.trees.set(key, inverted ? this.calls.inverted(first, this.data.stacks.filter((_, i) => i % 2))
        : merged ? this.calls.merged(first) : this.calls);
    return this.trees.get(key);
  }

  nameOf(label) {
    return this.data.names[this.data.labels[3 * label]];
  }

  kindOf(label) {
    return this.data.labels[3 * label + 1];
  }

  detailOf(label) {
    const detail = this.data.labels[3 * label + 2];
    const kind = this.kindOf(label);
    return kind === KIND.PLACE ? this.places[detail] : kind > KIND.TASK && this.data.names[detail];
  }

  // The index of the first sample at or after a time.
  sampleAt(time) {
    let low = 0;
    for (let high = this.times.length; low < high;) {
      const middle = (low + high) >>> 1;
      if (this.times[middle] < time)
        low = middle + 1;
      else
        high = middle;
    }
    return low;
  }

  // Counts each item's samples, its own and those below it, from `from` up to `to`.
  count({ from, to }) {
    const { samples, stacks } = this.data;
    this.window = [this.sampleAt(from), this.data.waits ? this.times.length : this.sampleAt(to)];
    this.weights = new Float64Array(stacks.length / 2);
    for (let i = this.window[0]; i < this.window[1]; i++)
      this.weights[samples[2 * i + 1]] += this.weightIn(i, from, to);
    for (const item of this.items)
      item.samples = 0;
    this.weights.forEach((weight, stack) => this.itemOfTask[stacks[2 * stack]].samples += weight);
    for (let i = this.items.length - 1; i > 0; i--)
      this.items[i].parent.samples += this.items[i].samples;
  }

  // Marks the items at and below one, and their stacks.
  select(chosen) {
    const stacks = this.data.stacks;
    for (const item of this.items)
      item.selected = item === chosen || Boolean(item.parent && item.parent.selected);
    this.selectedStacks = new Uint8Array(stacks.length / 2)
      .map((_, stack) => this.itemOfTask[stacks[2 * stack]].selected);
  }

  // For each node of a tree, the counted and selected samples at and below it.
  totals(tree) {
    const totals = new Float64Array(tree.parents.length);
    this.weights.forEach((weight, stack) => {
      const node = this.data.stacks[2 * stack + 1];
      totals[tree.twins ? tree.twins[node] : node] += weight * this.selectedStacks[stack];
    });
    for (let node = totals.length - 1; node > 0; node--)
      totals[tree.parents[node]] += totals[node];
    return totals;
  }

  // Each function with counted and selected samples: those in it, and those with it on the stack.
  functions() {
    const { parents, labels } = this.calls;
    const found = new Array(this.data.labels.length / 3);
    this.weights.forEach((weight, stack) => {
      const leaf = this.data.stacks[2 * stack + 1];
      if (!weight || !this.selectedStacks[stack])
        return;
      for (let node = leaf; this.kindOf(labels[node]) > KIND.TASK; node = parents[node]) {
        const label = labels[node];
        const row = found[label] ||
          (found[label] = { label, name: this.nameOf(label), file: this.detailOf(label), own: 0, total: 0 });
        row.own += node === leaf ? weight : 0;
        row.total += row.counted === stack ? 0 : weight;
        row.counted = stack;
      }
    });
    return found.filter(Boolean);
  }

  // For the processes at the top of the merged tree: node -> the places that it adds up.
  placesMergedIn(tree) {
    const { parents } = this.calls;
    const totals = this.totals(this.calls);
    const found = new Map();
    for (let node = this.places.length; node < parents.length; node++) {
      if (parents[node] >= this.places.length || !totals[node])
        continue;
      if (!found.has(tree.twins[node]))
        found.set(tree.twins[node], []);
      found.get(tree.twins[node]).push(this.places[parents[node]]);
    }
    return found;
  }

  // The counted and selected samples in each of `count` equal parts of a range.
  histogram({ from, to }, count) {
    const bins = new Float64Array(count);
    const width = (to - from) / count;
    const binAt = time => Math.floor((time - from) / (to - from) * count);
    for (let i = this.window[0]; i < this.window[1]; i++) {
      if (!this.selectedStacks[this.data.samples[2 * i + 1]])
        continue;
      const first = Math.max(binAt(this.times[i] - (this.data.waits ? this.lengthOf(i) : 0)), 0);
      for (let bin = first; bin <= Math.min(binAt(this.times[i]), count - 1); bin++)
        bins[bin] += this.weightIn(i, from + bin * width, from + (bin + 1) * width);
    }
    return bins;
  }

  // The namespaces of an item, from level 0 to its own.
  namespacesOf(item) {
    const chain = [];
    for (let place = item.place.namespace; place && !place.apart; place = place.parent)
      chain.unshift(place);
    return item.ids ? chain.slice(0, item.ids.length) : chain;
  }

  // A process's or thread's id in a namespace (null: its own), or 0 if none is known.
  idIn(item, viewpoint) {
    const level = viewpoint ? viewpoint.level : item.ids.length - 1;
    if (viewpoint ? this.namespacesOf(item)[level] !== viewpoint : item.outerOnly)
      return 0;
    return Math.max(item.ids[level][item.kind === 'thread' ? 1 : 0], 0);
  }
}
