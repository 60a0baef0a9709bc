// Saving the labels as a table, and a view as a picture.

import { add } from "./dom.js";
import { workbook } from "./workbook.js";

// Text that a spreadsheet would run as a formula. A signed number or a phone number is harmless.
const FORMULA = /^(?![-+]?[\d. ]*$)(\s*[-=+@\uff0d\uff1d\uff0b\uff20]|[\t\r])/;
const EXCEL_COLUMNS = 16_384;

function save(file, name) {
  const anchor = document.createElement("a");
  Object.assign(anchor, { href: URL.createObjectURL(file), download: name });
  anchor.click();
  setTimeout(() => URL.revokeObjectURL(anchor.href), 60_000);
}

// Each row's number, name and values, as far as the page holds them; and then its cluster.
function labelTable(groups) {
  const { tree, data, labels, clusters, names } = groups;
  const values = data.values?.length < EXCEL_COLUMNS - 4 ? data.values : [];
  const taken = new Set(values.map(([name]) => name));
  const added = (title, cellOf) => {
    let name = title;
    for (let copy = 1; taken.has(name); copy++) name = `${title}.${copy}`;
    taken.add(name);
    return [name, data.places.map((tip, row) => cellOf(row, labels[tip]) ?? null)];
  };
  const columns =
    data.names && !taken.has(data.id) ? [added(data.id, (row) => data.names[row])] : [];
  columns.unshift(added(data.unit, (row) => tree.number(row)));
  columns.push(
    ...values,
    added("cluster", (_, label) => label),
  );
  if (clusters.some(({ id }) => groups.name(id))) {
    const nameOf = (label) => (label >= 0 ? groups.name(clusters[label].id) || `${label}` : null);
    columns.push(added("cluster_name", (_, label) => nameOf(label)));
  }
  // A row that lies in several named branches goes by the smallest.
  const branches = [...names].filter(
    ([id, name]) => name && id >= 0 && groups.has(id) && !groups.isCluster(id),
  );
  branches.sort(([a], [b]) => groups.size(a) - groups.size(b));
  const branchOf = (row) => branches.find(([id]) => groups.holdsTip(id, data.places[row]))?.[1];
  if (branches.length) columns.push(added("branch_name", branchOf));
  const lines = data.places.map((_, row) => columns.map(([, cells]) => cells[row]));
  return [columns.map(([name]) => name), ...lines];
}

function csv(lines) {
  const quoted = (text) => `"${(FORMULA.test(text) ? "'" : "") + text.replaceAll('"', '""')}"`;
  const spelled = (cell) => (typeof cell === "string" ? quoted(cell) : (cell ?? ""));
  // Without the byte order mark, Excel would not read it as UTF-8.
  const text = `\ufeff${lines.map((line) => line.map(spelled).join(",")).join("\r\n")}\r\n`;
  return new Blob([text], { type: "text/csv" });
}

export function saveLabels(groups, format) {
  save((format === "csv" ? csv : workbook)(labelTable(groups)), `labels-k${groups.k}.${format}`);
}

export async function savePicture(drawn, name, format) {
  const svg = drawn.cloneNode(true);
  svg.prepend(add(svg, "rect", { width: "100%", height: "100%", fill: "white" }));
  // XML has no way to hold a control character, which a name may have.
  const text = new XMLSerializer()
    .serializeToString(svg)
    .replace(/\p{Cc}/gu, " ")
    .toWellFormed();
  if (format === "svg") return save(new Blob([text], { type: "image/svg+xml" }), `${name}.svg`);
  const image = new Image();
  image.src = `data:image/svg+xml,${encodeURIComponent(text)}`;
  await image.decode();
  const canvas = new OffscreenCanvas(2 * image.width, 2 * image.height);
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  save(await canvas.convertToBlob(), `${name}.png`);
}
