// The views that the page offers, and the scene that each of them draws.

import { drawCards } from "./cards.js";
import { drawDendrogram } from "./dendrogram.js";
import { whole } from "./dom.js";
import { drawHeatmap } from "./heatmap.js";
import { drawScatter } from "./scatter.js";
import { drawTreemap } from "./treemap.js";

const [MANY_DOCUMENTS, MANY_CLUSTERS] = [300, 24];
const VIEWS = {
  clusters: {
    title: "Clusters",
    draw: drawCards,
    hint: "Pick a card to see its members and its parts.",
    chartHint:
      "Figures in brackets are the group's and that of all. A red bar is over the mean of all, and a blue one under it.",
  },
  map: { title: "Map", draw: drawTreemap, hint: "Area stands for size. Pick a tile to open it." },
  tree: {
    title: "Tree",
    draw: drawDendrogram,
    hint: "Drag the line, or its black handle, to cut, and pick a branch to open it. A wedge is as wide as its rows allow; stray twigs may be left out. Escape goes back up.",
  },
  heatmap: {
    title: "Heatmap",
    draw: drawHeatmap,
    hint: "Means, in each column's own units: red is over that of all, and blue under it. Groups too small to describe are blank.",
    isOffered: (data) => data.charted.length,
  },
  scatter: {
    title: "Scatter",
    draw: drawScatter,
    hint: "Dots outside the open group are grey. Pick a dot to mark it, or a number to open its cluster.",
    isOffered: (data) => data.scatter,
  },
};

export function viewsFor(data) {
  return new Map(
    Object.entries(VIEWS).filter(([, view]) => !view.isOffered || view.isOffered(data)),
  );
}

export function firstView(tree) {
  const isMany = tree.data.noun === "document" && tree.rows[tree.root] >= MANY_DOCUMENTS;
  return isMany || tree.data.k > MANY_CLUSTERS ? "map" : "clusters";
}

// What is open and what is marked, which every view shares.
export function sceneOf(groups, { path, row }, matches, pick) {
  const { tree, data } = groups;
  const markOf = (id, isShort) => {
    const count = matches.filter((match) => groups.holdsTip(id, data.places[match])).length;
    const isHere = row >= 0 && groups.holdsTip(id, data.places[row]);
    const tally = count ? whole(count) + (isShort ? "" : count > 1 ? " matches" : " match") : "";
    const here = isShort ? "\u25cf" : `\u25cf ${isHere && tree.name(row).slice(0, 30)}`;
    return [isHere && here, !(isHere && count === 1) && tally]
      .filter(Boolean)
      .join(isShort ? " " : ", ");
  };
  return { groups, tree, path, row, matches, pick, markOf, open: path.at(-1) ?? tree.root };
}
