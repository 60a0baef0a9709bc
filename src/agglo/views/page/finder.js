// The search box, and its list of matches.

import { add, button, byId, whole } from "./dom.js";
import { chip } from "./profile.js";

const MATCHES = 200;

export class Finder {
  constructor(onQuery, onPick) {
    const [input, list, count] = ["search", "matches", "match-count"].map(byId);
    Object.assign(this, { input, list, count });
    input.addEventListener("input", () => {
      this.isOpen = true;
      onQuery(input.value);
    });
    count.addEventListener("click", () => this.open(!this.isOpen));
    list.addEventListener("click", ({ target }) => {
      const row = target.closest("[data-match]")?.dataset.match;
      if (row === undefined) return;
      this.open(false);
      // Back in the box, a phone would raise its keyboard over the result.
      count.focus({ preventScroll: true });
      onPick(Number(row));
    });
    byId("finder").addEventListener("keydown", (event) => {
      const first = list.querySelector("button");
      if (event.key === "Escape") {
        // The first press only closes the list. The next lets the browser empty the box.
        event.stopPropagation();
        if (!list.hidden) event.preventDefault();
        if (list.contains(event.target)) input.focus();
        this.open(false);
      } else if (event.target === input && event.key === "Enter") {
        event.preventDefault();
        first?.click();
      } else if (!list.contains(event.target) && event.key === "ArrowDown") {
        event.preventDefault();
        event.stopPropagation();
        this.open(true);
        first?.focus();
      }
    });
    document.addEventListener("pointerdown", ({ target }) => {
      if (!byId("finder").contains(target)) this.open(false);
    });
  }

  open(isOpen) {
    this.isOpen = isOpen;
    this.list.hidden = !isOpen || this.count.hidden;
    this.count.setAttribute("aria-expanded", !this.list.hidden);
  }

  show(groups, query, found) {
    if (this.input.value !== query) this.input.value = query;
    const total = found.rows.length;
    this.count.hidden = !query.trim();
    const best = found.marked.length;
    const others = total > best ? `, ${whole(total - best)} partial` : "";
    this.count.textContent = `${best ? whole(best) : "No"} match${best === 1 ? "" : "es"}${others}`;
    if (found !== this.found || groups !== this.groups) {
      Object.assign(this, { found, groups });
      this.list.replaceChildren();
      const where = groups.data.values ? "name or text" : "name";
      if (!total) add(this.list, "p", { class: "hint" }, `No ${where} has all of those words.`);
      this.extend(0, MATCHES);
    }
    this.open(this.isOpen);
  }

  extend(from, to) {
    const { groups, list } = this;
    const [{ rows, exact }, { tree }] = [this.found, groups];
    rows.slice(from, to).forEach((row, i) => {
      const part = {
        0: `${whole(exact)} as whole words`,
        [exact]: `${whole(rows.length - exact)} within longer words`,
      };
      if (exact && exact < rows.length && part[from + i])
        add(list, "p", { class: "hint" }, part[from + i]);
      const line = button(list, undefined, null, {
        "data-match": row,
        tabindex: from + i ? -1 : 0,
      });
      const tip = tree.data.places[row];
      chip(line, tree, groups.labels[tip] ?? -1);
      add(line, "span", { class: "label" }, tree.name(row) + (tip < 0 ? " (left out)" : ""));
    });
    if (rows.length <= to) return;
    const more = button(list, `Show more (${whole(rows.length - to)} left)`, () => {
      this.extend(to, 4 * to);
      list.querySelector(`[data-match="${rows[to]}"]`).focus();
      more.remove();
    });
  }
}
