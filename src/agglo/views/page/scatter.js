// The rows as dots. Those outside the open group fade, and a click marks the nearest row.

import { add, FAINT, INK, inkOn, MARK, opener, picture, summed, toldApart } from "./dom.js";

const [STEPS, NUMBERED, REACH] = [1000, 30, 20];
const PAD = { left: 58, right: 18, top: 18, bottom: 44 };

export function drawScatter(box, scene, width) {
  const { groups, tree, open } = scene;
  const { steps, places, ends, titles, aspect } = tree.data.scatter;
  const size = [width - PAD.left - PAD.right, Math.min(Math.max(0.6 * width, 320), 520)];
  if (aspect) {
    const shape = (aspect * (ends[1][1] - ends[1][0])) / (ends[0][1] - ends[0][0]) || 1;
    size[1] = Math.max(Math.min(size[1], size[0] * shape), 30);
    size[0] = Math.max(Math.min(size[0], size[1] / shape), 30);
  }
  const svg = picture(box, width, Math.ceil(size[1] + PAD.top + PAD.bottom), "Scatter of the rows");
  const dots = summed(steps).map((row, i) => {
    const tip = tree.data.places[row];
    const x = PAD.left + (size[0] * places[0][i]) / STEPS;
    const y = PAD.top + size[1] * (1 - places[1][i] / STEPS);
    return { row, x, y, label: groups.labels[tip], isOpen: groups.holdsTip(open, tip) };
  });
  drawFrame(svg, size, ends, titles);
  const across = Math.min(Math.max(150 / Math.sqrt(dots.length), 2.5), 9);
  const draw = (some, stroke, weight, attributes = {}) => {
    const d = some.map(({ x, y }) => `M${x.toFixed(1)} ${y.toFixed(1)}h0`).join("");
    add(svg, "path", {
      d,
      stroke,
      "stroke-width": weight,
      "stroke-linecap": "round",
      ...attributes,
    });
  };
  draw(
    dots.filter((dot) => !dot.isOpen),
    "#dfe3e8",
    across,
  );
  const shown = dots.filter((dot) => dot.isOpen);
  const weight = Math.max(across, shown.length < 300 ? 6 : 0);
  for (const [fill, own] of Map.groupBy(shown, (dot) => tree.colour(dot.label))) {
    draw(own, fill, weight, { class: "dots", "stroke-opacity": 0.85 });
  }
  const marked = new Set(scene.matches);
  const rings = [
    dots.filter((dot) => marked.has(dot.row)),
    dots.filter((dot) => dot.row === scene.row),
  ];
  rings.forEach((own, isPicked) => {
    draw(own, INK, 8 + 8 * isPicked);
    draw(own, MARK, 6 + 6 * isPicked);
  });
  const numbered = shown.filter(({ label }) => label >= 0 && label < NUMBERED);
  const taken = [];
  for (const [label, own] of [...Map.groupBy(numbered, (dot) => dot.label)].sort(
    (a, b) => a[0] - b[0],
  )) {
    drawNumber(svg, groups, label, own, taken);
  }
  svg.addEventListener("click", (event) => {
    if (event.target.closest("[data-open]")) return;
    const { left, top } = svg.getBoundingClientRect();
    const away = ({ x, y }) => Math.hypot(left + x - event.clientX, top + y - event.clientY);
    const nearest = dots.reduce((a, b) => (away(b) < away(a) ? b : a));
    if (away(nearest) < REACH) scene.pick(nearest.row);
  });
}

function drawFrame(svg, [width, height], ends, titles) {
  const [bottom, right] = [PAD.top + height + 8, PAD.left + width];
  add(svg, "path", {
    d: `M${PAD.left - 8} ${PAD.top}V${bottom}H${right}`,
    fill: "none",
    stroke: "#aab2bc",
  });
  const write = (text, x, y, anchor, more = {}) =>
    add(svg, "text", { x, y, "text-anchor": anchor, fill: FAINT, ...more }, text);
  const [xs, ys] = ends.map((pair) => toldApart(pair));
  write(xs[0], PAD.left, bottom + 15, "start");
  write(xs[1], right, bottom + 15, "end");
  write(titles[0], PAD.left + width / 2, bottom + 30, "middle");
  write(ys[0], PAD.left - 12, bottom - 6, "end");
  write(ys[1], PAD.left - 12, PAD.top + 6, "end");
  write(titles[1], 0, 0, "middle", {
    transform: `translate(14 ${PAD.top + height / 2}) rotate(-90)`,
  });
}

// It is left out where that of a larger cluster has taken its place.
function drawNumber(svg, groups, label, dots, taken) {
  const middle = (axis) => dots.map((dot) => dot[axis]).sort((a, b) => a - b)[dots.length >> 1];
  const [{ id }, fill] = [groups.clusters[label], groups.tree.colour(label)];
  // The number would hide a cluster that is only a few dots.
  const [cx, cy] = [middle("x"), middle("y") - 16 * (dots.length < 5)];
  if (taken.some(([x, y]) => Math.hypot(x - cx, y - cy) < REACH)) return;
  taken.push([cx, cy]);
  const part = opener(svg, id, groups.description(id));
  add(part, "circle", { cx, cy, r: 12, fill, stroke: "white", "stroke-width": 2 });
  add(part, "text", { x: cx, y: cy + 4, "text-anchor": "middle", fill: inkOn(fill) }, label);
}
