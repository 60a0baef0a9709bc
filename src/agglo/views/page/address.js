// The page's state in its address, so that reloading, Back and a shared link all work.

const numbers = (text) =>
  (text ?? "")
    .split(".")
    .filter((word) => /^-?\d+$/.test(word))
    .map(Number);

export function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  const names = [...given].filter(([key]) => /^name-?\d+$/.test(key));
  return {
    k: numbers(given.get("k"))[0],
    view: given.get("view"),
    path: numbers(given.get("at")),
    row: numbers(given.get("row"))[0],
    query: given.get("q") ?? "",
    names: names.map(([key, name]) => [Number(key.slice(4)), name]),
  };
}

export function writeAddress({ k, view, path, row, query }, names, isNewStep) {
  const given = new URLSearchParams({ k, view });
  if (path.length) given.set("at", path.join("."));
  if (row >= 0) given.set("row", row);
  if (query) given.set("q", query);
  for (const [id, name] of names) given.set(`name${id}`, name);
  // Inline in a notebook, the page has no address of its own.
  if (location.protocol === "about:" || location.hash === `#${given}`) return;
  history[isNewStep ? "pushState" : "replaceState"](null, "", `#${given}`);
}
