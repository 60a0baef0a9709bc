// The view that opens for many documents: a tile for each group, with area for size.

import {
  add,
  drawMark,
  FAINT,
  fitted,
  INK,
  inkOn,
  MARK,
  opener,
  picture,
  textWidth,
  tint,
  whole,
  wrapped,
} from "./dom.js";
import { FOUND_AMONG } from "./groups.js";

const [MOST_TILES, HEAD, LINE, PART_AREA] = [300, 22, 15, 7000];

export function drawTreemap(box, scene, width) {
  const { groups, open } = scene;
  const height = width < 600 ? 640 : Math.min(Math.round(0.68 * width), 640);
  const svg = picture(box, width, height, "Map of the groups");
  const isFew = groups.size(open) <= FOUND_AMONG;
  const parts = groups.parts(open, isFew ? FOUND_AMONG : undefined).slice(0, MOST_TILES);
  const area = { x: 0, y: 0, width, height };
  for (const tile of tiled(groups, parts.length ? parts : [open], open, area)) {
    drawTile(svg, scene, tile, true);
  }
}

// The squarified layout of Bruls, Huizing and van Wijk. One more tile has the rows that no part has.
function tiled(groups, ids, holder, area) {
  const items = ids.map((id) => ({ id, size: groups.size(id) }));
  const rest = items.reduce((left, item) => left - item.size, groups.size(holder));
  if (rest > 0) items.push({ size: rest });
  const weight = ({ id, size }) => (id === undefined ? size / 4 : size);
  items.sort((a, b) => weight(b) - weight(a));
  const total = items.reduce((sum, item) => sum + item.size, 0);
  const unit = (area.width * area.height) / total;
  const [room, tiles] = [{ ...area }, []];
  while (items.length) {
    const isWide = room.width > room.height;
    const side = isWide ? room.height : room.width;
    const depthOf = (line) => (unit * line.reduce((sum, item) => sum + item.size, 0)) / side;
    const worst = (line) => {
      const ratios = line.map((item) => depthOf(line) ** 2 / (unit * item.size));
      return Math.max(...ratios, ...ratios.map((ratio) => 1 / ratio));
    };
    const line = [items.shift()];
    while (items.length && worst([...line, items[0]]) <= worst(line)) line.push(items.shift());
    const depth = depthOf(line);
    let along = isWide ? room.y : room.x;
    for (const item of line) {
      const length = (unit * item.size) / depth;
      const [x, y] = isWide ? [room.x, along] : [along, room.y];
      tiles.push({
        ...item,
        x,
        y,
        width: isWide ? depth : length,
        height: isWide ? length : depth,
      });
      along += length;
    }
    room[isWide ? "x" : "y"] += depth;
    room[isWide ? "width" : "height"] -= depth;
  }
  return tiles;
}

function drawTile(svg, scene, { id, size, x, y, width, height }, isOuter, outerFill) {
  const { groups, tree } = scene;
  const frame = { x, y, width, height, stroke: "white", "stroke-width": isOuter ? 3 : 1 };
  const write = (parent, lines, top, style) => {
    for (const [i, line] of lines.entries()) {
      add(parent, "text", { x: x + 6, y: top + LINE * i, ...style }, line);
    }
  };
  if (id === undefined) {
    add(svg, "rect", {
      ...frame,
      fill: tint(outerFill ?? tree.data.none, 0.1),
      "pointer-events": "none",
    });
    const lines = wrapped(
      `${whole(size)} in small branches`,
      width - 10,
      Math.floor((height - 6) / LINE),
    );
    write(svg, lines, y + 17, { fill: FAINT, "pointer-events": "none" });
    return;
  }
  const [label, mark] = [groups.label(id), scene.markOf(id)];
  const fill = outerFill ?? tree.colour(label);
  const tile = opener(svg, id, `${groups.description(id)}${mark ? `. ${mark}` : ""}`);
  const count = Math.min(Math.floor((width * height) / PART_AREA), 14);
  const isRoomy = isOuter && width > 110 && height > 90 && count > 1 && size > 5;
  const parts = isRoomy ? groups.parts(id, count).slice(0, 30) : [];
  const isStrong = isOuter && (parts.length || groups.isCluster(id));
  const isPicked = size === 1 && groups.members(id)[0] === scene.row;
  const paint = isPicked ? MARK : isStrong ? fill : tint(fill, 0.24);
  add(tile, "rect", { ...frame, fill: paint, "data-size": size });
  const number = groups.isCluster(id) ? `${label}: ` : "";
  const style = { fill: isStrong ? inkOn(paint) : INK, "font-weight": isOuter ? 600 : 400 };
  const font = isOuter ? "600 12px" : "12px";
  if (parts.length) {
    const room = width - 20 - textWidth(whole(size));
    write(tile, wrapped(number + groups.title(id), room, 1, font), y + 16, style);
    add(
      tile,
      "text",
      { x: x + width - 7, y: y + 16, "text-anchor": "end", fill: style.fill },
      whole(size),
    );
    const inner = { x: x + 3, y: y + HEAD, width: width - 6, height: height - HEAD - 3 };
    add(tile, "rect", { ...inner, fill: "white" });
    for (const part of tiled(groups, parts, id, inner)) drawTile(svg, scene, part, false, fill);
  } else {
    const most = Math.floor((height - 6) / LINE);
    const lines = wrapped(
      number + groups.title(id),
      width - 10,
      Math.max(most - 1, Math.min(most, 2)),
      font,
    );
    write(tile, lines, y + 17, style);
    const below = lines.length < most && size > 1 ? [fitted(whole(size), width - 10)] : [];
    write(tile, below, y + 17 + LINE * lines.length, { fill: isStrong ? style.fill : FAINT });
  }
  const inHead = [x + width - 12 - textWidth(whole(size)), y + HEAD - 2];
  const corner = parts.length ? inHead : [x + width - 4, y + height - 4];
  if (mark) drawMark(svg, scene.markOf(id, true), ...corner);
}
