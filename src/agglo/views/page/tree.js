// The tree, laid out along a line. Nodes 0 to n - 1 are its tips from left to right, and node
// n + i is merge i. Seam p is the merge that first joins tip p to tip p + 1.

import { summed } from "./dom.js";

export class Tree {
  constructor(data) {
    const n = data.counts.length;
    Object.assign(this, { data, n, root: 2 * n - 2 });
    for (const name of ["start", "stop", "left", "right", "parent", "rows"]) {
      this[name] = new Int32Array(2 * n - 1).fill(-1);
    }
    const seamOf = new Int32Array(n);
    const startsAt = new Int32Array(n);
    const endsAt = new Int32Array(n);
    for (let tip = 0; tip < n; tip++) {
      [this.start[tip], this.stop[tip], this.rows[tip]] = [tip, tip + 1, data.counts[tip]];
      startsAt[tip] = endsAt[tip] = tip;
      if (tip < n - 1) seamOf[data.seams[tip]] = tip;
    }
    this.levels = new Float64Array(n - 1);
    for (let merge = 0; merge < n - 1; merge++) {
      const node = n + merge;
      const left = endsAt[seamOf[merge]];
      const right = startsAt[seamOf[merge] + 1];
      [this.left[node], this.right[node]] = [left, right];
      [this.start[node], this.stop[node]] = [this.start[left], this.stop[right]];
      this.rows[node] = this.rows[left] + this.rows[right];
      this.parent[left] = this.parent[right] = node;
      startsAt[this.start[node]] = endsAt[this.stop[node] - 1] = node;
      this.levels[merge] = Math.max(data.heights[merge], merge ? this.levels[merge - 1] : 0);
    }
    // The merges that each give one more cluster, from the top down.
    this.splits = [];
    for (let node = this.root; node >= n; node--) {
      const smaller = Math.min(this.rows[this.left[node]], this.rows[this.right[node]]);
      if (smaller >= data.minSize) this.splits.push(node - n);
    }
    this.most = this.splits.length + 1;
    this.lines = data.steps && summed(data.steps);
  }

  height(node) {
    return node < this.n ? 0 : this.data.heights[node - this.n];
  }

  // The number of merges under the cut into k clusters.
  kept(k) {
    return k === 1 ? this.n - 1 : this.splits[k - 2];
  }

  // Midway between the last merge that k clusters keep and the first that they undo.
  levelOf(k) {
    const kept = this.kept(k);
    const below = kept ? this.levels[kept - 1] : 0;
    return k === 1 ? below * 1.03 : below / 2 + this.levels[kept] / 2;
  }

  holds(node, other) {
    return this.start[node] <= this.start[other] && this.stop[other] <= this.stop[node];
  }

  // Each tip's label, and each cluster's size and node: largest first, then by first row.
  cut(k) {
    const { n, rows, start, stop, data } = this;
    const first = n + this.kept(k);
    // A cluster that has no half of the least size stays whole.
    const undone = (node) =>
      node >= first && Math.max(rows[this.left[node]], rows[this.right[node]]) >= data.minSize;
    const nodes = k === 1 ? [this.root] : [];
    for (let node = first; node <= this.root; node++) {
      if (undone(node))
        nodes.push(...[this.left[node], this.right[node]].filter((x) => !undone(x)));
    }
    const keys = new Float64Array(nodes.length);
    const nodeOfFirst = new Int32Array(this.firstBound());
    nodes.forEach((node, i) => {
      let row = data.firsts[start[node]];
      for (let tip = start[node]; tip < stop[node]; tip++) {
        row = Math.min(row, data.firsts[tip]);
      }
      nodeOfFirst[row] = node;
      keys[i] = (rows[this.root] - rows[node]) * nodeOfFirst.length + row;
    });
    const labels = new Int32Array(n).fill(-1);
    const clusters = [];
    for (const key of keys.sort()) {
      const node = nodeOfFirst[key % nodeOfFirst.length];
      if (rows[node] < data.minSize) break;
      labels.fill(clusters.length, start[node], stop[node]);
      clusters.push({ id: node, node, size: rows[node] });
    }
    return { labels, clusters };
  }

  // The same for labels that no cut by k gives. A cluster's pieces are its whole branches, and its
  // node is the largest of those.
  given() {
    const labels = Int32Array.from(this.data.given);
    const clusters = this.data.sizes.map((size) => ({ size, pieces: [] }));
    const own = new Int32Array(2 * this.n - 1);
    own.set(labels);
    for (let node = 0; node <= this.root; node++) {
      const [left, right] = [own[this.left[node]], own[this.right[node]]];
      if (node >= this.n) own[node] = left === right ? left : -1;
    }
    own.forEach((label, node) => {
      if (label >= 0 && own[this.parent[node]] !== label) clusters[label].pieces.push(node);
    });
    clusters.forEach((cluster, label) => {
      [cluster.node] = cluster.pieces.sort((a, b) => this.rows[b] - this.rows[a]);
      cluster.id = cluster.size === this.rows[cluster.node] ? cluster.node : -1 - label;
    });
    return { labels, clusters };
  }

  firstBound() {
    this.bound ??= 1 + this.data.firsts.reduce((a, b) => Math.max(a, b));
    return this.bound;
  }

  // The highest merge under a node whose halves both have so many rows; or -1.
  split(node, least) {
    let at = node;
    while (at >= this.n && this.rows[at] >= 2 * least) {
      const [left, right] = [this.left[at], this.right[at]];
      if (Math.min(this.rows[left], this.rows[right]) >= least) return at;
      at = this.rows[left] > this.rows[right] ? left : right;
    }
    return -1;
  }

  // The highest such merges, and the tips that they leave. Smaller twigs are passed over.
  // `under` leads from a half of one of those merges to the next of them. A tip is not split if
  // that would leave it under `keeps` of its rows.
  top(node, most, least = 1, keeps = 0) {
    const [tips, splits, under] = [[node], [this.split(node, least)], new Map()];
    const splitOf = (tip) => {
      const merge = this.split(tip, least);
      return this.rows[merge] >= keeps * this.rows[tip] ? merge : -1;
    };
    while (tips.length < most) {
      const highest = Math.max(...splits);
      if (highest < 0) break;
      const [at, halves] = [splits.indexOf(highest), [this.left[highest], this.right[highest]]];
      under.set(tips[at], highest);
      tips.splice(at, 1, ...halves);
      splits.splice(at, 1, ...halves.map(splitOf));
    }
    return { tips, splits, under };
  }

  // The input rows under a node, from left to right.
  members(node) {
    if (!this.data.places) return new Int32Array();
    if (!this.order) {
      this.before = new Int32Array(this.n + 1);
      for (let tip = 0; tip < this.n; tip++) {
        this.before[tip + 1] = this.before[tip] + this.rows[tip];
      }
      const next = this.before.slice();
      this.order = new Int32Array(this.rows[this.root]);
      this.data.places.forEach((tip, row) => {
        if (tip >= 0) this.order[next[tip]++] = row;
      });
    }
    return this.order.subarray(this.before[this.start[node]], this.before[this.stop[node]]);
  }

  name(row) {
    return this.data.names?.[row] || `${this.data.unit} ${this.number(row)}`;
  }

  // Its line in the file, or else its number from 0.
  number(row) {
    return this.lines?.[row] ?? row;
  }

  colour(label) {
    const { colours, none, trunk } = this.data;
    if (label === undefined) return trunk;
    return label < 0 ? none : colours[label % colours.length];
  }
}
