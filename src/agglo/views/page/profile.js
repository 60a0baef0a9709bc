// What sets a group apart: in words, as a chart, and by how categories fall in it.

import { add, capital, counted, inkOn, percent, whole } from "./dom.js";

export const [HIGH, LOW, STRONGEST] = ["#b2182b", "#2166ac", 2];
const FEWEST = 3;

export function chip(parent, tree, label) {
  const fill = tree.colour(label);
  const style = `background:${fill};color:${inkOn(fill)}`;
  return add(parent, "span", { class: "chip", style }, label < 0 ? "none" : label);
}

// A cell is a figure and its strength; or, where a figure would give a row away, only a sign.
export function cellOf(cell) {
  if (Array.isArray(cell)) return { text: cell[0], strength: cell[1], isKnown: true };
  return { text: ["low", "", "high"][cell + 1], strength: cell / 2, isKnown: false };
}

// `isBrief` is for a card, where there is room for less.
export function drawProfile(box, groups, id, isBrief) {
  const { tree, data } = groups;
  const part = (name) => groups.profile(id, name);
  const [terms, traits, cells, mix] = ["terms", "traits", "cells", "mix"].map(part);
  const [isAll, size] = [id === tree.root, groups.size(id)];
  const isSmall = size < FEWEST && !data.values;
  if (terms.found && size > 1) add(box, "p", {}, `Terms: ${terms.found.join(", ")}`);
  if (traits.found && !isSmall) {
    const list = add(box, "ul", { class: "traits" });
    for (const trait of traits.found.slice(0, isBrief ? 3 : 9)) add(list, "li", {}, capital(trait));
  }
  const isChart = cells.found && !isSmall && !(isAll && cells.found.length > 12);
  if (isChart) drawChart(box, data.charted, cells.found, isBrief, isAll);
  if (mix.found && !isSmall) {
    data.mixes.forEach((head, i) => {
      drawMix(box, data, head, mix.found[i], isBrief);
    });
  }
  const typical = data.profiles[id]?.typical;
  const named = size < FEWEST && isBrief ? [...groups.members(id)] : size >= FEWEST && typical;
  if (named && size > 1 && !isAll) {
    const shown = named.slice(0, isBrief && !terms.found && size >= FEWEST ? 1 : 3);
    const lead = size < FEWEST ? "" : "Most typical: ";
    add(box, "p", { class: "hint" }, lead + shown.map((row) => tree.name(row)).join(" \u00b7 "));
  }
  const say = (text) => add(box, "p", { class: "hint" }, text);
  const around = Math.max(...[traits, cells, mix].map((each) => each.around ?? 0));
  const isBlank = !terms.found && !traits.found;
  if (size === 1 && data.values && isBlank) say("One row, whose values open with it.");
  else if (isSmall && !terms.found) say("Too small to describe.");
  else if (isBlank && !isAll && data.profiles[id]) say("Nothing sets it far apart from the rest.");
  else if (isBlank && !isAll && data.profiles[tree.root]) say("Too small to have a profile here.");
  if (isSmall || isBrief) return;
  if (around) say(`Figures are those of the ${counted(around, data.noun)} around it.`);
  if (
    cells.found?.some((cell) => !Array.isArray(cell)) ||
    mix.found?.some((m) => !Array.isArray(m))
  ) {
    say("Figures are left out where they would give a row away.");
  }
}

function drawChart(box, charted, cells, isBrief, isAll) {
  const lines = charted.map(([name, overall], k) => ({ name, overall, ...cellOf(cells[k]) }));
  const ranked = lines.toSorted((a, b) => Math.abs(b.strength) - Math.abs(a.strength));
  const shown = isBrief && lines.length > 8 ? lines.filter((l) => ranked.indexOf(l) < 6) : lines;
  const chart = add(box, "table", { class: "chart" });
  if (!isBrief) {
    const head = add(chart, "tr");
    for (const text of isAll ? ["", "Mean"] : ["", "", "Here", "All"]) add(head, "th", {}, text);
  }
  for (const { name, overall, text, strength, isKnown } of shown) {
    const line = add(chart, "tr");
    add(line, "td", { class: "feature", title: name }, name);
    if (!isAll) {
      const width = 50 * Math.min(Math.abs(strength) / STRONGEST, 1);
      const place = `left:${strength < 0 ? 50 - width : 50}%;width:${width}%`;
      const style = `${place};background:${strength < 0 ? LOW : HIGH};opacity:${isKnown ? 1 : 0.3}`;
      add(add(add(line, "td", { class: "meter" }), "div"), "span", { style });
    }
    add(line, "td", { class: "figure" }, text);
    if (!isBrief && !isAll) add(line, "td", { class: "figure hint" }, overall);
  }
}

function drawMix(box, data, [name, values], counts, isBrief) {
  // A column of lists has cells such as ["earn", "acq"].
  const named = (at) =>
    (values[at] ?? "other").replace(
      /^\[(.*)\]$/,
      (_, items) => items.replaceAll('"', "") || "none",
    );
  const mix = add(box, "div", { class: "mix" });
  if (!Array.isArray(counts)) {
    if (counts !== null) add(mix, "p", {}, `${name}: mostly ${named(counts)}`);
    return;
  }
  const total = counts.reduce((a, b) => a + b);
  const parts = counts.map((count, at) => ({ count, at })).filter(({ count }) => count);
  const fill = (at) => (values[at] === null ? data.none : data.categories[at]);
  const [words, bar] = [add(mix, "p"), add(mix, "div", { class: "shares" })];
  add(words, "strong", {}, `${name}${total ? "" : ": not known"}`);
  for (const { count, at } of parts) {
    const title = `${named(at)}: ${whole(count)}`;
    add(bar, "span", { style: `flex:${count};background:${fill(at)}`, title });
  }
  const ranked = parts.toSorted((a, b) => b.count - a.count);
  for (const { count, at } of ranked.slice(0, isBrief ? 3 : 99)) {
    words.append(" ");
    const entry = add(words, "span", { class: "entry" });
    add(entry, "span", { class: "swatch", style: `background:${fill(at)}` });
    entry.append(`${named(at)} ${percent(count / total)}`);
  }
}
