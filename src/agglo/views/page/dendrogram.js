// The dendrogram of the open branch, with the line of the cut.

import {
  add,
  drawMark,
  FAINT,
  fitted,
  INK,
  inkOn,
  opener,
  picture,
  textWidth,
  toldApart,
  whole,
} from "./dom.js";

const MARGIN = { left: 58, right: 56, top: 20 };
const [TREE_HEIGHT, TIP_ROOM, BAND, LONGEST_NAME] = [300, 15, 24, 150];

// Returns what the line's handle needs to know of the picture.
export function drawDendrogram(box, scene, width) {
  const { groups, tree } = scene;
  const opened = [tree.root, ...scene.path].map((id) => groups.span(id));
  const root = opened.findLast((node) => node >= tree.n) ?? tree.root;
  const room = Math.max(width - MARGIN.left - MARGIN.right, 4 * TIP_ROOM);
  const slots = Math.floor(room / TIP_ROOM);
  // Where branches are folded, some of the width is shared out by their rows.
  const most = tree.stop[root] - tree.start[root] <= slots ? slots : Math.ceil(0.55 * slots);
  const least = Math.min(tree.data.minSize, Math.ceil(tree.rows[root] / (4 * most)));
  const { tips, splits, under } = tree.top(root, most, tree.split(root, least) < 0 ? 1 : least);
  const names = tips.map((tip) => tipName(groups, tip));
  const edges = tipEdges(
    tips.map((tip) => tree.rows[tip]),
    room,
  );
  const isLevel = names.every((name, i) => textWidth(name) < edges[i + 1] - edges[i] - 4);
  const longest = Math.min(Math.max(...names.map((name) => textWidth(name))), LONGEST_NAME);
  const base = MARGIN.top + TREE_HEIGHT;
  const svg = picture(
    box,
    width,
    Math.ceil(base + BAND + 14 + (isLevel ? 12 : longest)),
    "Dendrogram",
  );
  const y = drawAxis(
    svg,
    tree,
    [...under.values()],
    tips.length < tree.rows[root],
    MARGIN.left + room,
  );
  const labels = tips.map((tip) => groups.label(tip));

  // Draws the branches under a node, and returns where it stands, its height and its cluster.
  function draw(node) {
    const [merge, i] = [under.get(node), tips.indexOf(node)];
    if (merge === undefined) {
      const top = y(tree.height(splits[i] < 0 ? node : splits[i]));
      const x = (edges[i] + edges[i + 1]) / 2;
      return { node, x, y: Math.min(top, base - 10 * (tree.rows[node] > 1)), label: labels[i], i };
    }
    const halves = [draw(tree.left[merge]), draw(tree.right[merge])];
    const label = halves[0].label === halves[1].label ? halves[0].label : undefined;
    const own = { node, x: (halves[0].x + halves[1].x) / 2, y: y(tree.height(merge)), label };
    for (const half of halves) drawBranch(half, `V${own.y}H${own.x}`);
    return own;
  }

  function drawBranch({ node, x, y: foot, label, i }, up) {
    const [branch, stroke] = [opener(svg, node, groups.description(node)), tree.colour(label)];
    const line = { d: `M${x} ${foot}${up}`, fill: "none" };
    add(branch, "path", { ...line, stroke, "stroke-width": 1.8 });
    add(branch, "path", { ...line, class: "reach", stroke: "transparent", "stroke-width": 12 });
    if (i === undefined) return;
    const d = `M${edges[i] + 1} ${base}L${x} ${foot}L${edges[i + 1] - 1} ${base}Z`;
    if (tree.rows[node] > 1) add(branch, "path", { d, fill: stroke, "fill-opacity": 0.55 });
    const [at, mark] = [base + BAND + (isLevel ? 20 : 10), scene.markOf(node, true)];
    const turned = { "text-anchor": "end", transform: `rotate(-90 ${x} ${at})`, dy: 4 };
    const style = {
      ...(isLevel ? { "text-anchor": "middle" } : turned),
      "font-weight": mark ? 600 : 400,
    };
    add(
      branch,
      "text",
      { x, y: at, ...style },
      fitted(names[i], isLevel ? width : longest + 1, mark ? "600 12px" : "12px"),
    );
    if (mark) drawMark(svg, mark, x + 5 + textWidth(mark, "600 11px") / 2, base - 2);
  }

  drawBranch(draw(root), "");
  drawBand(svg, groups, labels, edges, base + 3);
  const isOpening = groups.k === tree.data.k;
  const level = (isOpening && tree.data.level) || tree.levelOf(Math.max(groups.k, 1));
  // Clusters that were cut at several heights have no one line.
  if (!(isOpening && tree.data.given && tree.data.level === null)) {
    const d = `M${MARGIN.left} ${y(level)}H${MARGIN.left + room + 4}`;
    add(svg, "path", { d, stroke: INK, "stroke-dasharray": "6 5", "pointer-events": "none" });
  }
  return { root, y, top: y(level), left: MARGIN.left };
}

function tipName(groups, tip) {
  const [size, terms] = [groups.size(tip), groups.profile(tip, "terms").found];
  if (size === 1) return groups.gist(tip) || "1";
  const words = groups.name(tip) || terms?.slice(0, 2).join(", ") || "";
  return `${fitted(words, LONGEST_NAME - 48)} (${whole(size)})`.trim();
}

function tipEdges(sizes, room) {
  const more = sizes.reduce((sum, size) => sum + size - 1, 0);
  const each = Math.max(room / (sizes.length + more), Math.min(TIP_ROOM, room / sizes.length));
  const edges = [MARGIN.left];
  for (const size of sizes) {
    edges.push(edges.at(-1) + each + ((room - each * sizes.length) * (size - 1)) / (more || 1));
  }
  return edges;
}

// Returns where a height is drawn. The axis starts above zero if the top would be squeezed flat.
function drawAxis(svg, tree, merges, isFolded, right) {
  const heights = merges.map((node) => tree.height(node));
  const [low, high] = [Math.min(...heights), Math.max(...heights, 0)];
  const floor = isFolded && 0.6 * high < low && low < high ? low - 0.3 * (high - low) : 0;
  const span = 1.05 * (high - floor) || 1;
  const y = (level) =>
    MARGIN.top + TREE_HEIGHT * (1 - Math.min(Math.max((level - floor) / span, 0), 1));
  const power = 10 ** Math.floor(Math.log10(span / 6));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= span / 6);
  const ticks = Array.from({ length: 7 }, (_, i) => step * (Math.ceil(floor / step) + i));
  toldApart(ticks).forEach((text, i) => {
    if (ticks[i] > floor + span) return;
    add(svg, "path", { d: `M${MARGIN.left} ${y(ticks[i])}H${right}`, stroke: "#e8ebef" });
    add(
      svg,
      "text",
      { x: MARGIN.left - 6, y: y(ticks[i]) + 4, "text-anchor": "end", fill: FAINT },
      text,
    );
  });
  const transform = `translate(11 ${MARGIN.top + TREE_HEIGHT / 2}) rotate(-90)`;
  add(svg, "text", { "text-anchor": "middle", fill: FAINT, transform }, tree.data.quantity);
  return y;
}

function drawBand(svg, groups, labels, edges, y) {
  for (let start = 0, stop = 1; start < labels.length; start = stop++) {
    const label = labels[start];
    while (stop < labels.length && labels[stop] === label) stop++;
    if (label === undefined) continue;
    const [id, fill] = [groups.clusters[label]?.id, groups.tree.colour(label)];
    const part = label < 0 ? svg : opener(svg, id, groups.description(id));
    const [x, width] = [edges[start] + 1, edges[stop] - edges[start] - 2];
    add(part, "rect", { class: "band", x, y, width, height: BAND, rx: 3, fill });
    const texts = [`${label} ${label < 0 ? "" : groups.name(id)}`.trim(), `${label}`];
    const text = label >= 0 && texts.find((each) => textWidth(each) <= width + 2);
    const style = { "text-anchor": "middle", fill: inkOn(fill) };
    if (text) add(part, "text", { x: x + width / 2, y: y + 16, ...style }, text);
  }
}
