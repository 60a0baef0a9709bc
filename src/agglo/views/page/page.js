// The page's state, and what follows from each thing that the reader does.

import { readAddress, writeAddress } from "./address.js";
import { CutLine } from "./cutline.js";
import { add, button, byId, counted } from "./dom.js";
import { saveLabels, savePicture } from "./downloads.js";
import { Finder } from "./finder.js";
import { Groups } from "./groups.js";
import { Members } from "./members.js";
import { chip, drawProfile } from "./profile.js";
import { Search } from "./search.js";
import { Tree } from "./tree.js";
import { firstView, sceneOf, viewsFor } from "./views.js";

const ARROWS = { ArrowUp: -1, ArrowLeft: -1, ArrowDown: 1, ArrowRight: 1 };

async function unpacked() {
  const text = atob(byId("data").textContent);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).json();
}

const data = await unpacked();
const tree = new Tree(data);
const [views, search, members] = [viewsFor(data), new Search(tree), new Members(data.values)];
const cutLine = new CutLine(byId("cut"), tree, (k, isNewStep) => change({ k }, isNewStep));
const finder = new Finder(
  (query) => change({ query }, false),
  (row) => change({ row, path: groups.pathTo(row) }),
);
const within = (k) => (k === data.k && data.given ? k : Math.min(Math.max(k, 1), tree.most));
const state = {};
// Names go by the groups' ids, so they stay with their rows under any cut.
const names = new Map();
const opening = new Groups(tree, within(data.k), names);
let groups = opening;
let found;
let scene;
let earlierK;
let isTyping = false;

function change(changes, isNewStep = true) {
  const k = within(changes.k ?? state.k);
  let path = changes.path ?? state.path;
  if (k !== groups.k) {
    if (isNewStep) earlierK = groups.k;
    const before = groups;
    groups = k === opening.k ? opening : new Groups(tree, k, names, opening);
    if (!changes.path) path = path.map((id) => groups.adopted(id, before));
  }
  if (changes.query !== undefined && changes.query !== state.query)
    found = search.find(changes.query);
  Object.assign(state, changes, {
    k,
    path: path.filter((id) => groups.has(id) && id !== tree.root),
  });
  writeAddress(state, names, isNewStep);
  show();
}

function followAddress() {
  const { k, view, path, row, query, names: named } = readAddress();
  // Going back undoes no naming, but a link brings its own names.
  for (const [id, name] of named) if (!scene || !names.has(id)) names.set(id, name);
  const known = {
    view: views.has(view) ? view : firstView(tree),
    row: row in (data.places ?? []) ? row : -1,
  };
  change({ k: k ?? data.k, path, query, ...known }, false);
}

function show() {
  const focused = document.activeElement;
  const home = focused.closest("#view, #trail, #members, #marked")?.id;
  const wasOpen = scene?.open;
  scene = sceneOf(groups, state, found.marked, (row) => change({ row }));
  showControls();
  showTrail();
  showView();
  showGroup(scene.open !== wasOpen);
  members.show(scene);
  finder.show(groups, state.query, found);
  if (focused === document.body || focused.checkVisibility()) return;
  // What had the focus is gone, so the nearest thing to it takes over.
  const stop = byId(home ?? "view").querySelector('[tabindex="0"], button:not([tabindex])');
  const next = stop?.checkVisibility() ? stop : byId("trail").lastChild;
  next.focus({ preventScroll: true });
}

function showControls() {
  const strays = groups.strays ? `, with ${groups.strays.toLocaleString("en")} in none` : "";
  byId("count").textContent =
    `${groups.rowsOf(tree.root)} in ${counted(groups.clusters.length, "cluster")}${strays}`;
  if (Number(byId("k").value) !== state.k || !byId("k").value) byId("k").value = state.k;
  byId("undo").hidden = earlierK === undefined || earlierK === state.k;
  byId("undo").textContent = `Back to ${earlierK}`;
  for (const tab of byId("tabs").children)
    tab.setAttribute("aria-pressed", tab.value === state.view);
  for (const part of document.querySelectorAll(".opening")) part.hidden = state.k !== data.k;
  byId("strays").hidden = !groups.strays || state.k === data.k;
  byId("strays").textContent =
    `At this number, a branch of under ${data.minSize} is in no cluster.`;
  byId("moved").hidden = state.k === data.k;
  const isGiven = state.k === data.k && data.given;
  byId("tied").hidden = isGiven || !data.tied.includes(tree.kept(state.k) - 1);
  Object.assign(document.body.dataset, { view: state.view, depth: state.path.length });
}

function showTrail() {
  byId("trail").replaceChildren();
  [tree.root, ...state.path].forEach((id, depth) => {
    if (depth) byId("trail").append("\u203a");
    const now = depth === state.path.length ? { "aria-current": "location" } : {};
    button(
      byId("trail"),
      groups.description(id),
      () => change({ path: state.path.slice(0, depth) }),
      now,
    );
  });
  byId("trail").scrollLeft = byId("trail").scrollWidth;
  const [bar, { row }] = [byId("marked"), state];
  bar.hidden = row < 0;
  bar.replaceChildren();
  if (row < 0) return;
  const label = groups.labels[data.places[row]];
  const where =
    label === undefined ? "was left out" : `is in ${label < 0 ? "no cluster" : `cluster ${label}`}`;
  add(bar, "span", {}, `\u25cf ${tree.name(row)} ${where}.`);
  button(bar, "Go to it", () => change({ path: groups.pathTo(row) }), { class: "controls" });
  button(bar, "Unmark", () => change({ row: -1 }), { class: "controls" });
}

function showView() {
  const [box, view] = [byId("view"), views.get(state.view)];
  const width = box.clientWidth;
  // Drawn apart and then swapped in, so that the page never shrinks and loses its place.
  const fresh = document.createElement("div");
  cutLine.place(view.draw(fresh, scene, width), state.k);
  fresh.querySelector('[tabindex="-1"]')?.setAttribute("tabindex", 0);
  box.replaceChildren(fresh);
  byId("hint").textContent = `${view.hint} ${(data.charted.length && view.chartHint) || ""}`;
  byId("pictured").textContent = views.get(picturedView()).title;
}

function showGroup(isOther) {
  const [title, id] = [byId("group-title"), scene.open];
  title.replaceChildren();
  if (groups.isCluster(id)) chip(title, tree, groups.label(id));
  add(title, "span", {}, groups.title(id));
  byId("naming").hidden = id === tree.root && !groups.isCluster(id);
  if (isOther || document.activeElement !== byId("name")) byId("name").value = groups.name(id);
  byId("profile").replaceChildren();
  if (id !== tree.root) add(byId("profile"), "p", { class: "size" }, groups.rowsOf(id));
  drawProfile(byId("profile"), groups, id, false);
}

// Cards are no picture, so beside them it is the tree that is saved.
const picturedView = () => (state.view === "clusters" ? "tree" : state.view);

function open(id) {
  const row = groups.size(id) === 1 ? groups.members(id)[0] : undefined;
  const isStep = row === undefined || groups.isCluster(id);
  change({ row: row ?? state.row, path: isStep ? groups.pathThrough(state.path, id) : state.path });
  if (byId("trail").getBoundingClientRect().top < 0) byId("trail").scrollIntoView();
}

const on = (id, kind, action) => byId(id).addEventListener(kind, action);

for (const [view, { title }] of views)
  button(byId("tabs"), title, () => change({ view }), { value: view });
byId("k").max = tree.most;
on("k", "input", ({ target }) => {
  const k = Number(target.value);
  if (!target.value || !Number.isInteger(k) || k !== within(k) || k === state.k) return;
  // All the digits of one number are one step.
  change({ k }, !isTyping);
  isTyping = true;
});
on("k", "change", ({ target }) => {
  const k = within(Math.round(Number(target.value)) || state.k);
  if (k === state.k) target.value = k;
  else change({ k }, !isTyping);
  isTyping = false;
});
on("fewer", "click", () => change({ k: state.k - 1 }));
on("more", "click", () => change({ k: state.k + 1 }));
on("undo", "click", () => change({ k: earlierK }));
on("reset", "click", () => change({ k: data.k }));
on("name", "input", ({ target }) => {
  names.set(groups.nameKey(scene.open), target.value.trim());
  change({}, false);
});
on("view", "click", ({ target, detail }) => {
  // The second click of a double click would land on whatever the first has put there.
  const id = detail < 2 ? target.closest("[data-open]")?.dataset.open : undefined;
  if (id !== undefined && getSelection().isCollapsed) open(Number(id));
});
on("members", "click", ({ target }) => {
  const row = target.closest("[data-row]")?.dataset.row;
  if (row === undefined) return;
  change({ row: Number(row) });
  byId("row").scrollIntoView({ block: "nearest" });
});
for (const format of ["xlsx", "csv"])
  on(`save-${format}`, "click", () => saveLabels(groups, format));
for (const format of ["svg", "png"]) {
  on(`save-${format}`, "click", () => {
    const box = document.createElement("div");
    views.get(picturedView()).draw(box, scene, Math.max(byId("view").clientWidth, 900));
    savePicture(box.firstChild, `${picturedView()}-k${state.k}`, format);
  });
}
document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  const among = target.closest("svg, #members, #matches");
  if (among && key in ARROWS && !event.altKey) {
    event.preventDefault();
    const stops = [...among.querySelectorAll("[tabindex], button")];
    const next = stops.at((stops.indexOf(target) + ARROWS[key]) % stops.length);
    target.setAttribute("tabindex", -1);
    next.setAttribute("tabindex", 0);
    next.focus();
  } else if (target.matches("g[data-open]") && ["Enter", " "].includes(key)) {
    event.preventDefault();
    open(Number(target.dataset.open));
  } else if (key === "Escape" && !target.matches("input, select") && state.path.length) {
    change({ path: state.path.slice(0, -1) });
  }
});
window.addEventListener("beforeprint", () => {
  // Paper has no "Show more". A list that is longer still says how many are left.
  for (const more of [...document.querySelectorAll(".more")].flatMap((each) => [each, each])) {
    if (!more.hidden) more.click();
  }
});
window.addEventListener("popstate", followAddress);
window.addEventListener("resize", () => {
  // A phone's keyboard changes only the height.
  if (
    byId("view").querySelector("svg")?.clientWidth !== byId("view").clientWidth &&
    state.view !== "clusters"
  )
    show();
});

data.clusterNames.forEach((name, label) => {
  if (name) names.set(groups.clusters[label].id, name);
});
followAddress();
document.body.dataset.ready = "true";
