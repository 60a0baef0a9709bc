// The view that opens for a table: a card for each cluster, or for each part of the open group.

import { add, button, counted, percent, whole } from "./dom.js";
import { chip, drawProfile } from "./profile.js";

const CARDS = 24;

export function drawCards(box, scene) {
  const parts = scene.groups.parts(scene.open);
  const grid = add(box, "div", { class: "cards" });
  const rest = parts.reduce(
    (left, id) => left - scene.groups.size(id),
    scene.groups.size(scene.open),
  );
  if (!parts.length) add(box, "p", {}, "This group has no smaller parts.");
  else if (rest > 0) {
    const where = scene.groups.isCluster(parts[0]) ? "no cluster" : "smaller branches";
    add(box, "p", { class: "hint" }, `And ${counted(rest, scene.groups.data.noun)} in ${where}.`);
  }
  const more = button(box, "", () => extend(3 * grid.children.length), { class: "more" });
  extend(CARDS);

  function extend(count) {
    const from = grid.children.length;
    for (const id of parts.slice(from, from + count)) drawCard(grid, scene, id);
    if (from) grid.children[from].querySelector("button").focus({ preventScroll: true });
    more.hidden = grid.children.length === parts.length;
    more.textContent = `Show more (${whole(parts.length - grid.children.length)} left)`;
  }
}

function drawCard(grid, scene, id) {
  const { groups, tree } = scene;
  const [label, mark] = [groups.label(id), scene.markOf(id)];
  const style = `--own:${tree.colour(label)}`;
  const card = add(grid, "article", {
    class: "card",
    "data-open": id,
    "data-size": groups.size(id),
    style,
  });
  const head = button(add(card, "h2"), undefined, null, { "aria-label": groups.description(id) });
  if (groups.isCluster(id)) chip(head, tree, label);
  add(head, "span", {}, groups.title(id));
  const share = groups.size(id) / groups.total;
  const size = add(card, "p", { class: "size" }, `${groups.rowsOf(id)}, ${percent(share)} of all`);
  if (mark) add(size, "mark", {}, mark);
  add(add(card, "div", { class: "share" }), "span", { style: `width:${100 * share}%` });
  drawProfile(card, groups, id, true);
}
