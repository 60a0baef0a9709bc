// Clusters against features. The open group is outlined, and gets a column if it is no cluster.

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
  tint,
  whole,
} from "./dom.js";
import { cellOf, HIGH, LOW, STRONGEST } from "./profile.js";

const [MOST_COLUMNS, CELL, HEADS] = [40, 26, 70];

export function drawHeatmap(box, scene, room) {
  const { groups, tree, open } = scene;
  const ids = groups.clusters.slice(0, MOST_COLUMNS).map(({ id }) => id);
  if (open !== tree.root && !ids.includes(open)) ids.push(open);
  const { charted } = tree.data;
  const left = Math.min(Math.max(...charted.map(([name]) => textWidth(name))) + 12, 0.3 * room);
  const step = Math.min(Math.max((room - left - 2) / (ids.length + 1), 52), 150);
  const [width, height] = [left + step * (ids.length + 1) + 2, HEADS + CELL * charted.length];
  const svg = picture(box, Math.floor(width), height + 4, "Heatmap of clusters and features");
  if (groups.clusters.length > MOST_COLUMNS) {
    add(svg, "text", { y: 12, fill: FAINT }, `The ${MOST_COLUMNS} largest clusters`);
  }
  const write = (parent, column, y, text, fill = INK) => {
    const style = { x: left + step * (column + 0.5), y, "text-anchor": "middle", fill };
    add(parent, "text", style, fitted(text, step - 4));
  };
  write(svg, ids.length, 38, "All");
  write(svg, ids.length, 61, whole(groups.total), FAINT);
  charted.forEach(([name, overall], k) => {
    const y = HEADS + CELL * k + 17;
    add(svg, "text", { x: left - 8, y, "text-anchor": "end" }, fitted(name, left - 10));
    write(svg, ids.length, y, overall, FAINT);
  });
  ids.forEach((id, column) => {
    const [part, x] = [opener(svg, id, groups.description(id)), left + step * column];
    const label = groups.label(id);
    const head = groups.isCluster(id) ? `${label} ${groups.name(id)}` : "branch";
    add(part, "rect", {
      x: x + 1,
      y: 22,
      width: step - 2,
      height: 24,
      rx: 3,
      fill: tree.colour(label),
    });
    write(part, column, 38, head.trim(), inkOn(tree.colour(label)));
    write(part, column, 61, whole(groups.size(id)), FAINT);
    const cells = groups.profile(id, "cells").found;
    charted.forEach((_, k) => {
      const { text, strength } = cellOf(cells?.[k] ?? 0);
      const fill = tint(
        strength < 0 ? LOW : HIGH,
        0.04 + 0.9 * Math.min(Math.abs(strength) / STRONGEST, 1),
      );
      const y = HEADS + CELL * k;
      add(part, "rect", {
        x,
        y,
        width: step,
        height: CELL,
        fill: text ? fill : "#f3f5f7",
        stroke: "white",
      });
      write(part, column, y + 17, text, inkOn(fill));
    });
    const mark = scene.markOf(id, true);
    if (mark) drawMark(svg, mark, x + step - 2, 18);
  });
  if (!ids.includes(open)) return;
  const outline = { x: left + step * ids.indexOf(open), y: 20, width: step, height: height - 19 };
  add(svg, "rect", { ...outline, class: "selected", fill: "none", stroke: INK, "stroke-width": 2 });
}
