// Making elements, and the wording and colours that all parts of the page share.

export const INK = "#1d2126";
export const FAINT = "#555e69";
export const MARK = "#ffe14d";

export const byId = (id) => document.getElementById(id);
export const whole = (count) => count.toLocaleString("en");
export const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

export function percent(share) {
  if (share > 0 && share < 0.005) return "<1%";
  return share < 1 && share >= 0.995 ? ">99%" : `${Math.round(100 * share)}%`;
}

// Text always goes in as a text node, so nothing in the data can become markup.
export function add(parent, name, attributes = {}, text = undefined) {
  const space = name === "svg" ? "http://www.w3.org/2000/svg" : parent.namespaceURI;
  const element = document.createElementNS(space, name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  if (text !== undefined) element.textContent = text;
  return parent.appendChild(element);
}

export function button(parent, text, action, attributes = {}) {
  const made = add(parent, "button", { type: "button", ...attributes }, text);
  if (action) made.addEventListener("click", action);
  return made;
}

// A picture is styled by attributes alone, so that it looks the same once it is saved.
export function picture(parent, width, height, label) {
  const font = { "font-family": "system-ui, sans-serif", "font-size": 12, fill: INK };
  const size = { width, height, viewBox: `0 0 ${width} ${height}` };
  return add(parent, "svg", { ...size, ...font, role: "group", "aria-label": label });
}

// A part of a picture that opens a group. Arrow keys move among these, so they are one Tab stop.
export function opener(parent, id, label) {
  const made = add(parent, "g", {
    "data-open": id,
    role: "button",
    "aria-label": label,
    tabindex: -1,
  });
  add(made, "title", {}, label);
  return made;
}

const channels = (fill) => [1, 3, 5].map((at) => Number.parseInt(fill.slice(at, at + 2), 16));

// Black or white, whichever has the more contrast by the measure of WCAG. That is 4.5 or more.
export function inkOn(fill) {
  const [red, green, blue] = channels(fill).map((value) =>
    value <= 10 ? value / 3294.6 : ((value / 255 + 0.055) / 1.055) ** 2.4,
  );
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.179 ? "#000000" : "#ffffff";
}

// With only this share of its strength, on white.
export function tint(fill, share) {
  const mixed = channels(fill).map((value) => Math.round(255 - share * (255 - value)));
  return `#${mixed.map((value) => value.toString(16).padStart(2, "0")).join("")}`;
}

const ruler = document.createElement("canvas").getContext("2d");

export function textWidth(text, font = "12px") {
  ruler.font = `${font} system-ui, sans-serif`;
  return ruler.measureText(text).width;
}

export function fitted(text, room, font = "12px") {
  const letters = [...text.slice(0, 200)];
  if (textWidth(text, font) <= room) return text;
  while (letters.length && textWidth(`${letters.join("")}\u2026`, font) > room) letters.pop();
  return letters.length > 3 ? `${letters.join("").trimEnd()}\u2026` : "";
}

// Whole words on at most so many lines. What does not fit is left out.
export function wrapped(text, room, most, font = "12px") {
  const lines = [];
  for (const word of text.split(" ")) {
    const longer = `${lines.at(-1)} ${word}`;
    if (lines.length && textWidth(longer, font) <= room) lines[lines.length - 1] = longer;
    else if (lines.length && textWidth(word, font) > room) continue;
    else if (lines.length < most) lines.push(fitted(word, room, font));
    else break;
  }
  return lines.map((line, i) => (i === lines.length - 1 ? line.replace(/[,:]$/, "") : line));
}

// Numbers, with as many digits as it takes to tell them apart.
export function toldApart(numbers, digits = 3) {
  const texts = numbers.map((number) => {
    const size = Math.abs(number);
    const notation = size > 1e9 || (size && size < 1e-4) ? "scientific" : "standard";
    return number.toLocaleString("en", { maximumSignificantDigits: digits, notation });
  });
  const differ = new Set(texts).size === new Set(numbers).size;
  return differ || digits > 14 ? texts : toldApart(numbers, digits + 1);
}

// Rising numbers travel as the steps between them, which pack far smaller.
export function summed(steps) {
  let total = 0;
  return steps.map((step) => {
    total += step;
    return total;
  });
}

// A yellow label, whose lower right corner is at this point.
export function drawMark(svg, text, right, bottom) {
  const width = textWidth(text, "600 11px") + 10;
  const mark = add(svg, "g", { class: "mark", "pointer-events": "none" });
  const x = Math.max(right - width, 0);
  add(mark, "rect", { x, y: bottom - 16, width, height: 16, rx: 8, fill: MARK, stroke: INK });
  add(mark, "text", { x: x + 5, y: bottom - 4, "font-size": 11, "font-weight": 600 }, text);
}
