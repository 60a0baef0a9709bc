// The handle by which the dendrogram's cut is moved. It is HTML that lies over the picture, as
// a browser would take a touch on a part of an SVG for the start of a scroll.

const LEAST_STEP = 8;
const KEYS = { ArrowUp: -1, ArrowLeft: -1, ArrowDown: 1, ArrowRight: 1, PageUp: -10, PageDown: 10 };

export class CutLine {
  // `onMove` gets each new k, and whether it is the first of its drag.
  constructor(handle, tree, onMove) {
    Object.assign(this, { handle, tree });
    handle.setAttribute("aria-valuemax", tree.most);
    handle.addEventListener("pointerdown", (event) => {
      handle.setPointerCapture(event.pointerId);
      const stops = this.stops();
      const from = stops.find(({ k }) => k === this.k).y - event.clientY;
      this.drag = { stops, from, hasMoved: false };
    });
    handle.addEventListener("pointermove", (event) => {
      if (!handle.hasPointerCapture(event.pointerId)) return;
      const away = (stop) => Math.abs(stop.y - this.drag.from - event.clientY);
      const { k } = this.drag.stops.reduce((a, b) => (away(b) < away(a) ? b : a));
      if (k === this.k) return;
      onMove(k, !this.drag.hasMoved);
      this.drag.hasMoved = true;
    });
    handle.addEventListener("keydown", (event) => {
      if (!(event.key in KEYS)) return;
      event.preventDefault();
      const ks = this.stops().map(({ k }) => k);
      const at = ks.indexOf(this.k) + KEYS[event.key];
      onMove(ks[Math.min(Math.max(at, 0), ks.length - 1)], true);
    });
  }

  place(frame, k) {
    Object.assign(this, { frame, k });
    this.handle.hidden = !frame;
    if (!frame) return;
    Object.assign(this.handle.style, { top: `${frame.top}px`, left: `${frame.left}px` });
    this.handle.setAttribute("aria-valuenow", k);
    this.handle.firstChild.textContent = `\u2195 ${k}`;
  }

  // The counts at which the open branch is cut otherwise, and where a drag reaches each. Merges
  // of nearly one height are spread out, so that every count can be reached.
  stops() {
    const { tree, frame } = this;
    const ks = [];
    tree.splits.forEach((merge, i) => {
      if (tree.holds(frame.root, tree.n + merge)) ks.push(i + 2);
    });
    const above = ks[0] <= this.k ? [ks[0] - 1] : [];
    const stops = [];
    let before;
    for (const k of [...new Set([...above, ...ks, this.k])].sort((a, b) => a - b)) {
      const y = frame.y(tree.levelOf(Math.min(Math.max(k, 1), tree.most)));
      stops.push({ k, y: stops.length ? stops.at(-1).y + Math.max(y - before, LEAST_STEP) : y });
      before = y;
    }
    return stops;
  }
}
