// SPDX-License-Identifier: GPL-2.0-or-later
// Call trees. One that is made from another has `twins`: its node for each of the other's.
/* exported CallTree */

// A call tree in which parents come before their children.
class CallTree {
  constructor(parents, labels) {
    this.parents = parents;
    this.labels = labels;
    this.firstChild = new Int32Array(parents.length);
    this.sibling = new Int32Array(parents.length);
    this.depths = new Int32Array(parents.length);
    for (let node = 1; node < parents.length; node++) {
      this.sibling[node] = this.firstChild[parents[node]];
      this.firstChild[parents[node]] = node;
      this.depths[node] = this.depths[parents[node]] + 1;
    }
  }

  // Without the nodes before `first`, whose children are added up under the root.
  merged(first) {
    const { parents, labels } = this;
    const twins = new Int32Array(parents.length);
    const known = [];
    const newParents = [-1], newLabels = [labels[0]];
    for (let node = first; node < parents.length; node++) {
      const parent = twins[parents[node]];
      const byParent = known[labels[node]] || (known[labels[node]] = new Map());
      if (!byParent.has(parent)) {
        byParent.set(parent, newParents.push(parent) - 1);
        newLabels.push(labels[node]);
      }
      twins[node] = byParent.get(parent);
    }
    return Object.assign(new CallTree(newParents, newLabels), { twins });
  }

  // From each of `leaves` to its callers, as far as node `first`. Only leaves get twins.
  inverted(first, leaves) {
    const { parents, labels } = this;
    const twins = new Int32Array(parents.length);
    const newParents = [-1], newLabels = [labels[0]];
    // Each new node has a list of the stacks that pass it, and `reached` is how far each has come.
    const reached = Int32Array.from(leaves);
    const heads = [leaves.length - 1], next = reached.map((_, stack) => stack - 1);
    const latest = new Int32Array(labels.reduce((a, b) => Math.max(a, b), 0) + 1);
    for (let node = 0; node < heads.length; node++) {
      for (let stack = heads[node], following; stack >= 0; stack = following) {
        following = next[stack];
        twins[leaves[stack]] = node;
        if (reached[stack] < first)
          continue;
        const label = labels[reached[stack]];
        if (newParents[latest[label]] !== node) {
          latest[label] = newParents.push(node) - 1;
          newLabels.push(label);
          heads.push(-1);
        }
        next[stack] = heads[latest[label]];
        heads[latest[label]] = stack;
        reached[stack] = parents[reached[stack]];
      }
    }
    return Object.assign(new CallTree(newParents, newLabels), { twins });
  }
}
