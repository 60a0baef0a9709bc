// The groups of one cut. A group is a branch, and its id is its node; or it is a cluster that is
// not one branch, and its id is -1 - label.

import { capital, counted } from "./dom.js";

// A row is shown among about so many others. A part is split only if it keeps this share of its rows.
export const [FOUND_AMONG, KEPT] = [24, 0.8];
export const MOST_PARTS = 6;

export class Groups {
  // `opening` has the groups of the cut that the page opened with, unless these are those.
  constructor(tree, k, names, opening) {
    const isGiven = k === tree.data.k && tree.data.given;
    Object.assign(this, { tree, k, names, data: tree.data }, isGiven ? tree.given() : tree.cut(k));
    const scattered = (opening ?? this).clusters.filter(({ id }) => id < 0);
    this.cores = new Map(scattered.map((cluster) => [cluster.node, cluster]));
    this.total = tree.rows[tree.root];
    this.strays = this.clusters.reduce((left, cluster) => left - cluster.size, this.total);
  }

  has(id) {
    return id < 0 ? this.clusters[-1 - id]?.id === id : id <= this.tree.root;
  }

  // This cut's own id for a group of another cut.
  adopted(id, other) {
    const whole = other.isCluster(id) && this.cores.get(id)?.id;
    return whole && this.has(whole) ? whole : other.node(id);
  }

  // Under other cuts, a cluster that has only lost its strays keeps its name.
  nameKey(id) {
    const whole = this.isCluster(id) && this.cores.get(id);
    return whole && this.size(id) >= KEPT * whole.size ? whole.id : id;
  }

  name(id) {
    return this.names.get(this.nameKey(id)) ?? "";
  }

  // Its whole branches, without any small twigs.
  pieces(id) {
    if (id >= 0) return [id];
    const { pieces, size } = this.clusters[-1 - id];
    return pieces.filter((node, i) => !i || this.size(node) >= size / (4 * MOST_PARTS));
  }

  // The lowest branch that holds all of those.
  span(id) {
    const pieces = this.pieces(id);
    let [node] = pieces;
    for (const piece of pieces) while (!this.tree.holds(node, piece)) node = this.tree.parent[node];
    return node;
  }

  node(id) {
    return id < 0 ? this.clusters[-1 - id].node : id;
  }

  size(id) {
    return id < 0 ? this.clusters[-1 - id].size : this.tree.rows[id];
  }

  rowsOf(id) {
    return counted(this.size(id), this.data.noun);
  }

  isCluster(id) {
    return this.clusters[this.labels[this.tree.start[this.node(id)]]]?.id === id;
  }

  // The cluster that has nearly all of the group's rows, if one has.
  label(id) {
    if (id < 0) return -1 - id;
    const { start, stop, rows } = this.tree;
    const counts = new Map();
    for (let tip = start[id]; tip < stop[id] && counts.size < 99; tip++) {
      counts.set(this.labels[tip], (counts.get(this.labels[tip]) ?? 0) + rows[tip]);
    }
    return [...counts].find(([, count]) => count >= 0.9 * rows[id])?.[0];
  }

  holdsTip(id, tip) {
    return tip >= 0 && (id < 0 ? this.labels[tip] === -1 - id : this.tree.holds(id, tip));
  }

  holds(id, other) {
    if (id >= 0) return this.tree.holds(id, this.node(other));
    return other >= 0 ? this.label(other) === -1 - id : id === other;
  }

  members(id) {
    if (id >= 0) return this.tree.members(id);
    return this.tree
      .members(this.tree.root)
      .filter((row) => this.holdsTip(id, this.data.places[row]));
  }

  // What the page knows of a group. Where a part of that is missing, such as its `mix`, it is
  // taken from a branch that is only a little larger, and `around` is the size of that one.
  profile(id, part) {
    const { parent, rows } = this.tree;
    for (let at = id; at === id || (at >= 0 && rows[at] <= 1.1 * rows[id]); at = parent[at] ?? -1) {
      const found = this.data.profiles[at]?.[part];
      if (found) return { found, around: at === id ? 0 : rows[at] };
      if (at < 0) break;
    }
    return {};
  }

  // A few words on what sets it apart.
  gist(id, terms = 4) {
    const words = this.profile(id, "terms").found?.slice(0, terms).join(", ");
    if (this.size(id) === 1 && this.data.places) return this.tree.name(this.members(id)[0]);
    return words ?? capital(this.contrast(id) || (this.profile(id, "gist").found ?? ""));
  }

  // For a part of a cluster: how it differs from that, as all its parts differ alike from the rest.
  contrast(id) {
    const cluster =
      this.data.charted.length && !this.isCluster(id) && this.clusters[this.label(id)];
    if (!cluster) return "";
    const [own, usual] = [id, cluster.id].map((each) => this.profile(each, "cells").found ?? []);
    const gaps = this.data.charted.map(([name, overall], k) => ({
      name,
      gap: overall ? own[k]?.[1] - usual[k]?.[1] : 0,
    }));
    const widest = gaps
      .filter(({ gap }) => Math.abs(gap) >= 0.15)
      .sort((a, b) => Math.abs(b.gap) - Math.abs(a.gap));
    return widest
      .slice(0, 2)
      .map(({ name, gap }) => `${gap > 0 ? "higher" : "lower"} ${name}`)
      .join(", ");
  }

  title(id) {
    if (id === this.tree.root && !this.isCluster(id)) return `All ${this.rowsOf(id)}`;
    const usual = this.isCluster(id) ? `Cluster ${this.label(id)}` : "Branch";
    return this.name(id) || this.gist(id) || usual;
  }

  // For a trail, a tooltip or a screen reader.
  description(id) {
    if (id === this.tree.root) return `All ${this.rowsOf(id)}`;
    const title = this.title(id);
    const number = this.isCluster(id) ? `Cluster ${this.label(id)}` : "";
    const head = number && title !== number ? `${number}: ${title}` : title;
    return this.size(id) === 1 ? head : `${head} (${this.rowsOf(id)})`;
  }

  // The clusters in a group, if it has several; or else its main branches, the largest first.
  parts(id, most = MOST_PARTS) {
    const node = this.node(id);
    const isAll = id === this.tree.root;
    const inside = isAll
      ? this.clusters
      : this.clusters.filter((c) => this.tree.holds(node, c.node));
    if (inside.length > 1) return inside.map((cluster) => cluster.id);
    const pieces = this.pieces(id);
    const largestFirst = (ids) => ids.sort((a, b) => this.size(b) - this.size(a));
    if (pieces.length > 1) {
      const share = (piece) => Math.round((most * this.size(piece)) / this.size(id));
      const partsOf = (piece) => (share(piece) > 1 ? this.parts(piece, share(piece)) : []);
      return largestFirst(
        pieces.flatMap((piece) => (partsOf(piece).length ? partsOf(piece) : piece)),
      );
    }
    for (const least of [Math.ceil(this.tree.rows[node] / (4 * most)), 1]) {
      const { tips } = this.tree.top(node, most, least, KEPT);
      if (tips.length > 1) return largestFirst(tips);
    }
    return [];
  }

  // From the top, through ever smaller groups, to the few rows around this one.
  pathTo(row) {
    const { parent, rows, root } = this.tree;
    const tip = this.data.places[row];
    if (tip < 0) return [];
    const path = this.labels[tip] < 0 ? [] : [this.clusters[this.labels[tip]].id];
    for (let at = path[0] ?? root; at !== undefined && this.size(at) > FOUND_AMONG; ) {
      at = this.parts(at).find((part) => this.holdsTip(part, tip));
      if (at !== undefined && this.size(at) > FOUND_AMONG / 4) path.push(at);
    }
    if (this.size(path.at(-1) ?? root) <= FOUND_AMONG) return path.filter((id) => id !== root);
    // The row lies in a twig that is too small to be one of the parts.
    let near = tip;
    while (parent[near] >= 0 && rows[parent[near]] <= FOUND_AMONG) near = parent[near];
    return [...new Set([...path, near])].filter((id) => id !== root);
  }

  // The way to a group that was picked while this path was open.
  pathThrough(path, id) {
    if (id === this.tree.root) return [];
    const kept = path.filter((step) => this.size(step) > this.size(id) && this.holds(step, id));
    const cluster = this.clusters[this.label(id)];
    const isWithin = cluster && cluster.size > this.size(id) && cluster.id !== this.tree.root;
    const steps = new Set([...kept, ...(isWithin ? [cluster.id] : []), id]);
    return [...steps].sort((a, b) => this.size(b) - this.size(a));
  }
}
