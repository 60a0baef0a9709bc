// The open group's members, in any column's order, and the values of the row that is marked.

import { add, button, byId, whole } from "./dom.js";
import { chip } from "./profile.js";

const LISTED = 50;
const SHOWN_VALUES = 300;
const byText = new Intl.Collator("en", { numeric: true }).compare;

export class Members {
  constructor(values) {
    Object.assign(this, { values, count: LISTED, isFalling: true });
    add(byId("sort"), "option", { value: -1 }, "the tree's order");
    for (const [k, [name]] of (values ?? []).entries())
      add(byId("sort"), "option", { value: k }, name);
    byId("sort").addEventListener("change", () => {
      this.isFalling = typeof this.cells()?.find((cell) => cell !== null) === "number";
      this.list();
    });
    byId("direction").addEventListener("click", () => {
      this.isFalling = !this.isFalling;
      this.list();
    });
    byId("more-members").addEventListener("click", () => {
      const from = this.count;
      this.count *= 4;
      this.list();
      byId("members").children[from]?.firstChild.focus({ preventScroll: true });
    });
  }

  cells() {
    return this.values?.[byId("sort").value]?.[1];
  }

  show(scene) {
    if (scene.open !== this.scene?.open) this.count = LISTED;
    this.scene = scene;
    this.list();
    this.showRow();
  }

  list() {
    const { groups, tree, open, row: picked } = this.scene;
    const [box, cells, marked] = [byId("members"), this.cells(), new Set(this.scene.matches)];
    const rows = [...groups.members(open)];
    // Unless they are sorted, matches and typical members come first; and so does the marked row,
    // if it would not be listed otherwise.
    const typical = (open !== tree.root && tree.data.profiles[open]?.typical) || [];
    const isHidden = rows.indexOf(picked) >= this.count - marked.size - typical.length;
    const rank = (row) =>
      4 * (isHidden && row === picked) + 2 * marked.has(row) + typical.includes(row);
    if (cells) rows.sort((a, b) => this.compare(cells[a], cells[b]));
    else if (marked.size || typical.length || picked >= 0) rows.sort((a, b) => rank(b) - rank(a));
    box.replaceChildren();
    for (const row of rows.slice(0, this.count)) {
      const kind = row === picked ? "found" : marked.has(row) ? "match" : "";
      const line = button(add(box, "li"), undefined, null, {
        class: kind,
        "data-row": row,
        tabindex: -1,
      });
      chip(line, tree, groups.labels[tree.data.places[row]]);
      add(line, "span", { class: "label" }, tree.name(row));
      if (cells) add(line, "span", { class: "figure" }, `${cells[row] ?? ""}`.slice(0, 40));
    }
    const found = box.querySelector(".found");
    (found ?? box.querySelector("button"))?.setAttribute("tabindex", 0);
    const [top, bottom] = [box.scrollTop, box.scrollTop + box.clientHeight - 30];
    if (found && (found.offsetTop < top || found.offsetTop > bottom))
      box.scrollTop = found.offsetTop - 60;
    byId("direction").hidden = !cells;
    byId("direction").textContent = this.isFalling ? "\u2193 Falling" : "\u2191 Rising";
    byId("more-members").hidden = rows.length <= this.count;
    byId("more-members").textContent = `Show more (${whole(rows.length - this.count)} left)`;
  }

  // Gaps go last, either way.
  compare(a, b) {
    if (a === null || b === null) return (a === null) - (b === null);
    return (typeof a === "number" ? a - b : byText(a, b)) * (this.isFalling ? -1 : 1);
  }

  showRow() {
    const [box, { tree, row }] = [byId("row"), this.scene];
    box.hidden = row < 0 || !this.values;
    box.replaceChildren();
    if (box.hidden) return;
    add(box, "h2", {}, tree.name(row));
    const list = add(box, "dl", { tabindex: 0 });
    const extend = (from, to) => {
      for (const [name, cells] of this.values.slice(from, to)) {
        const kind = { class: cells[row]?.length > 60 ? "long" : "" };
        add(list, "dt", kind, name);
        // Text that was wrapped to some other width is joined up again, but for its paragraphs.
        add(list, "dd", kind, `${cells[row] ?? ""}`.replace(/(?<!\n)\n(?!\s)/g, " "));
      }
    };
    extend(0, SHOWN_VALUES);
    if (this.values.length <= SHOWN_VALUES) return;
    const more = button(box, `Show all ${whole(this.values.length)} columns`, () => {
      extend(SHOWN_VALUES);
      list.focus();
      more.remove();
    });
  }
}
