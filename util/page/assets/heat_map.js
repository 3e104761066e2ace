// SPDX-License-Identifier: GPL-2.0-or-later
// A type's cache lines, with each member as wide as its bytes.
/* global narrow, element, count, plural, addressOf */
/* exported heatMap */

const LINE_SIZE = 64;
// In a narrow window a line takes several rows, so that a word still has room for its name.
const NARROW_ROW_SIZE = 16;
// The least share of each level of heat. Lightness alone tells the levels apart.
const HEAT_STEPS = [0, 1, 5, 15, 40];
// In a map longer than this, runs of lines without samples are folded.
const LONG_MAP = 12;
const SHORTEST_FOLD = 3;
// A piece of fewer bytes has no room for a label.
const LABELLED_BYTES = 3;

const heatLevel = (share) => (share > 0 ? HEAT_STEPS.filter((step) => share >= step).length : 0);
const rowSize = () => (narrow.matches ? NARROW_ROW_SIZE : LINE_SIZE);

function mapPiece([size, path, heat, percent, isWritten, member], offset, width, addressOfRow) {
  const style = `grid-column: span ${width}`;
  const where = `${plural(size, "byte")} at ${offset}`;
  if (path === undefined) return element("span.piece.hole", { style, title: `hole, ${where}` });
  const title = `${path}: ${heat ? `${percent}${isWritten ? ", written" : ""}` : "no samples"}; ${where}`;
  return element(`a.piece.heat${heatLevel(heat)}.${isWritten ? "written" : ""}`, {
    href: addressOf(addressOfRow(member)), style, title, "aria-label": title, tabindex: heat ? null : -1,
  }, width < LABELLED_BYTES ? [] : [element("span", {}, path.split(".").pop()), element("b", {}, percent)]);
}

// A piece is cut where a row ends. One that fills the line needs only one row.
function linePieces(line, addressOfRow) {
  const size = rowSize(), fillsLine = line.pieces[0] && line.pieces[0][0] === LINE_SIZE;
  const drawn = [];
  let at = 0;
  for (const piece of line.pieces) {
    const offset = line.first * LINE_SIZE + at;
    for (const end = fillsLine ? size : at + piece[0]; at < end;) {
      const width = Math.min(end - at, size - at % size);
      drawn.push(mapPiece(piece, offset, width, addressOfRow));
      at += width;
    }
  }
  return drawn;
}

function lineNumbers(first, last) {
  const end = last.first + last.count - 1;
  return end === first.first ? count(end) : `${count(first.first)}–${count(end)}`;
}

const mapRow = (line, addressOfRow) => element("div.map-row", {},
  element("span.label", {}, lineNumbers(line, line)),
  element("div.bytes", {}, linePieces(line, addressOfRow)),
  element("span.total", {}, line.percent));

function foldedRows(lines, addressOfRow) {
  const unfold = () => {
    const rows = lines.map((line) => mapRow(line, addressOfRow));
    row.replaceWith(...rows);
    rows[0].tabIndex = -1;
    rows[0].focus();
  };
  const total = lines.reduce((sum, line) => sum + line.count, 0);
  const row = element("div.map-row", {},
    element("span.label", {}, lineNumbers(lines[0], lines[lines.length - 1])),
    element("button.fold", { type: "button", click: unfold }, `${plural(total, "line")} without samples`));
  return row;
}

function mapRows(lines, addressOfRow) {
  const rows = [], folds = lines.length > LONG_MAP || narrow.matches;
  for (let start = 0; start < lines.length;) {
    let end = start;
    while (folds && end < lines.length && !lines[end].percent) end++;
    if (end - start >= SHORTEST_FOLD) {
      rows.push(foldedRows(lines.slice(start, end), addressOfRow));
      start = end;
    } else {
      rows.push(mapRow(lines[start++], addressOfRow));
    }
  }
  return rows;
}

function mapLegend() {
  const entry = (classes, text) => element("span", {}, element(`span.piece.${classes}`, {}), text);
  return element("p.legend", {},
    entry("heat0", "no samples"),
    HEAT_STEPS.map((step, index) =>
      entry(`heat${index + 1}`, step ? `from ${step}%` : `under ${HEAT_STEPS[1]}%`)),
    entry("heat0.written", "written"),
    entry("hole", "hole"));
}

// `addressOfRow` is given the index of a row of the layout.
function heatMap(lines, addressOfRow) {
  const ticks = Array.from({ length: rowSize() / 8 }, (_, index) =>
    element("span", { style: "grid-column: span 8" }, index * 8));
  return element("div.map", {
    role: "group", "aria-label": "Heat map of the cache lines", style: `--bytes: ${rowSize()}`,
  }, element("div.map-row.ruler", { "aria-hidden": "true" },
    element("span.label", {}, "line"), element("div.bytes", {}, ticks), element("span.total", {}, "heat")),
  mapRows(lines, addressOfRow), mapLegend());
}
