// Finding the rows that have every one of some words, in their names or in any text.

const PLAIN = { ß: "ss", æ: "ae", œ: "oe", ø: "o", ł: "l", đ: "d", ı: "i", þ: "th" };
const LETTER = /[\p{L}\p{N}]/u;

function folded(text) {
  const bare = text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "");
  return bare.toLowerCase().replace(/[ßæœøłđıþ]/g, (letter) => PLAIN[letter]);
}

// 3 for a whole word, 2 for the start of one, 1 for a part of one, and 0 if it is not there.
function fit(text, word) {
  let best = 0;
  for (let at = text.indexOf(word); at >= 0 && best < 3; at = text.indexOf(word, at + 1)) {
    const starts = !LETTER.test(text[at - 1] ?? " ");
    best = Math.max(best, !starts ? 1 : LETTER.test(text[at + word.length] ?? " ") ? 2 : 3);
  }
  return best;
}

export class Search {
  constructor(tree) {
    this.tree = tree;
  }

  // `rows` has every match, the best first. The first `exact` of them have whole words only.
  find(query) {
    const phrase = folded(query).trim();
    const words = phrase.match(/[\p{L}\p{N}\p{M}]+/gu) ?? phrase.split(/\s+/).filter(Boolean);
    if (!words.length || !this.tree.data.places) return { rows: [], exact: 0, marked: [] };
    this.index();
    const found = [];
    this.names.forEach((name, row) => {
      const inName = words.map((word) => fit(name, word));
      const anywhere = words.map((word, i) => Math.max(inName[i], fit(this.texts[row], word)));
      const [worst, asTyped] = [Math.min(...anywhere), name.includes(phrase) + (name === phrase)];
      if (worst) found.push({ row, worst, score: 12 * worst + 3 * Math.min(...inName) + asTyped });
    });
    const rows = found.sort((a, b) => b.score - a.score).map(({ row }) => row);
    const exact = found.filter(({ worst }) => worst === 3).length;
    return { rows, exact, marked: exact ? rows.slice(0, exact) : rows };
  }

  index() {
    const { places, values } = this.tree.data;
    this.names ??= places.map((_, row) => folded(this.tree.name(row)));
    if (this.texts) return;
    const columns = (values ?? []).filter(([, cells]) => cells.some((c) => typeof c === "string"));
    this.texts = places.map((_, row) => folded(columns.map(([, cells]) => cells[row]).join("\n")));
  }
}
