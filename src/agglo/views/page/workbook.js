// A table as an Excel workbook, in which an id such as 0001 stays as it is. CSV cannot promise that.

const OFFICE = "http://schemas.openxmlformats.org";
const RELATION = `${OFFICE}/officeDocument/2006/relationships`;
const SHEETS = "application/vnd.openxmlformats-officedocument.spreadsheetml";
const LONGEST_CELL = 32767;

export function workbook(lines) {
  const rows = lines.map((line) => `<row>${line.map(sheetCell).join("")}</row>`).join("");
  const main = `xmlns="${OFFICE}/spreadsheetml/2006/main"`;
  const related = (type, target) =>
    `<Relationships xmlns="${OFFICE}/package/2006/relationships">` +
    `<Relationship Id="r1" Type="${RELATION}/${type}" Target="${target}"/></Relationships>`;
  const parts = {
    "[Content_Types].xml":
      `<Types xmlns="${OFFICE}/package/2006/content-types">` +
      '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>' +
      `<Override PartName="/xl/workbook.xml" ContentType="${SHEETS}.sheet.main+xml"/>` +
      `<Override PartName="/xl/worksheets/sheet1.xml" ContentType="${SHEETS}.worksheet+xml"/></Types>`,
    "_rels/.rels": related("officeDocument", "xl/workbook.xml"),
    "xl/workbook.xml":
      `<workbook ${main} xmlns:r="${RELATION}">` +
      '<sheets><sheet name="clusters" sheetId="1" r:id="r1"/></sheets></workbook>',
    "xl/_rels/workbook.xml.rels": related("worksheet", "worksheets/sheet1.xml"),
    "xl/worksheets/sheet1.xml": `<worksheet ${main}><sheetData>${rows}</sheetData></worksheet>`,
  };
  return new Blob(zipped(parts), { type: `${SHEETS}.sheet` });
}

function sheetCell(cell) {
  if (cell === null) return "<c/>";
  if (typeof cell === "number") return `<c><v>${cell}</v></c>`;
  // The format spells a control character as _x0001_, and so must spell out such a text's own _.
  const code = (letter) => `_x${letter.charCodeAt(0).toString(16).padStart(4, "0")}_`;
  const text = cell
    .slice(0, LONGEST_CELL)
    .replace(/_(?=x[\da-f]{4}_)|(?![\t\n])\p{Cc}|[\ufffe\uffff]/giu, code);
  const safe = text.replace(/[&<>]/g, (letter) => `&#${letter.charCodeAt(0)};`);
  return `<c t="inlineStr"><is><t xml:space="preserve">${safe}</t></is></c>`;
}

// A zip file whose members are stored as they are.
function zipped(parts) {
  const [members, directory] = [[], []];
  const length = (chunks) => chunks.reduce((sum, chunk) => sum + chunk.length, 0);
  for (const [path, text] of Object.entries(parts)) {
    const [name, bytes] = [path, text].map((each) => new TextEncoder().encode(each));
    // The version that is needed, no flags, no compression, and the first day that zip can name.
    const about = [
      packed(2, 20, 0, 0, 0, 33),
      packed(4, crc32(bytes), bytes.length, bytes.length),
      packed(2, name.length, 0),
    ];
    directory.push(
      packed(4, 0x02014b50),
      packed(2, 20),
      ...about,
      packed(2, 0, 0, 0),
      packed(4, 0, length(members)),
      name,
    );
    members.push(packed(4, 0x04034b50), ...about, name, bytes);
  }
  const count = Object.keys(parts).length;
  const end = [
    packed(4, 0x06054b50),
    packed(2, 0, 0, count, count),
    packed(4, length(directory), length(members)),
    packed(2, 0),
  ];
  return [...members, ...directory, ...end];
}

// Numbers of so many bytes each, the lowest byte first.
function packed(size, ...values) {
  return Uint8Array.from(
    { length: size * values.length },
    (_, i) => values[Math.floor(i / size)] >>> (8 * (i % size)),
  );
}

function crc32(bytes) {
  const table = Uint32Array.from({ length: 256 }, (_, byte) => {
    let code = byte;
    for (let bit = 0; bit < 8; bit++) code = (code >>> 1) ^ (code & 1 ? 0xedb88320 : 0);
    return code;
  });
  let code = -1;
  for (let i = 0; i < bytes.length; i++) code = (code >>> 8) ^ table[(code ^ bytes[i]) & 255];
  return ~code;
}
