// SPDX-License-Identifier: GPL-2.0-or-later
// A type's cache lines, with each member as wide as its bytes.
/* global narrow, element, count, plural, addressOf, memberAddress */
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

// By the figure as it is printed, or "1.0%" might have the colour of "under 1%".
const heatLevel = (percent) =>
  (percent ? HEAT_STEPS.filter((step) => (parseFloat(percent) || 0) >= step).length : 0);
const rowSize = () => (narrow.matches ? NARROW_ROW_SIZE : LINE_SIZE);

// The insides of a standard container go by the name of the member that holds them.
function pieceLabel(path) {
  const names = path.split("."), own = names.findLast((name) => !/^(_M_|__\w+_$)/.test(name));
  return !own || own === names.at(-1) ? names.at(-1) : `${own}.${names.at(-1)}`;
}

function mapPiece([size, path, percent, isWritten, member], offset, width, rowAt) {
  const style = `grid-column: span ${width}`;
  const where = `${plural(size, "byte")} at ${offset}`;
  if (path === undefined) return element("span.piece.hole", { style, title: `hole, ${where}` });
  const { address, behind } = rowAt(member);
  const title = `${path}: ${percent || "no samples"}${isWritten ? ", written" : ""}` +
    `${behind ? `, and ${behind} of the recording behind it` : ""}; ${where}`;
  return element(`a.piece.heat${heatLevel(percent)}.${isWritten ? "written" : ""}`, {
    href: addressOf(address), style, title, "aria-label": title, tabindex: percent || behind ? null : -1,
  }, width < LABELLED_BYTES ? [] : [element("span", {}, pieceLabel(path)),
    element("b", {}, percent || (behind ? `${behind} behind` : ""))]);
}

// A piece is cut where a row ends. One that fills the line needs only one row.
function linePieces(line, rowAt) {
  const size = rowSize(), fillsLine = line.pieces[0] && line.pieces[0][0] === LINE_SIZE;
  const drawn = [];
  let at = 0;
  for (const piece of line.pieces) {
    const offset = line.first * LINE_SIZE + at;
    for (const end = fillsLine ? size : at + piece[0]; at < end;) {
      const width = Math.min(end - at, size - at % size);
      drawn.push(mapPiece(piece, offset, width, rowAt));
      at += width;
    }
  }
  return drawn;
}

function lineNumbers(first, last) {
  const end = last.first + last.count - 1;
  return end === first.first ? count(end) : `${count(first.first)}–${count(end)}`;
}

const mapRow = (line, rowAt) => element("div.map-row", {},
  element("span.label", {}, lineNumbers(line, line)),
  element("div.bytes", {}, linePieces(line, rowAt)),
  element("span.total", {}, line.percent));

function foldedRows(lines, rowAt) {
  const unfold = () => {
    const rows = lines.map((line) => mapRow(line, rowAt));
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

function mapRows(lines, rowAt) {
  const rows = [], folds = lines.length > LONG_MAP || narrow.matches;
  for (let start = 0; start < lines.length;) {
    let end = start;
    while (folds && end < lines.length && !lines[end].percent) end++;
    if (end - start >= SHORTEST_FOLD) {
      rows.push(foldedRows(lines.slice(start, end), rowAt));
      start = end;
    } else {
      rows.push(mapRow(lines[start++], rowAt));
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

// `entry` is the one whose pane has the map.
function heatMap(entry, { lines, members, counts }) {
  const rowAt = (index) => ({
    address: memberAddress(entry, members[index]),
    behind: ((members[index] || {}).counts || [])[counts.indexOf("behind")],
  });
  const ticks = Array.from({ length: rowSize() / 8 }, (_, index) =>
    element("span", { style: "grid-column: span 8" }, index * 8));
  return element("div.map", {
    role: "group", "aria-label": "Heat map of the cache lines", style: `--bytes: ${rowSize()}`,
  }, element("div.map-row.ruler", { "aria-hidden": "true" },
    element("span.label", {}, "line"), element("div.bytes", {}, ticks), element("span.total", {}, "heat")),
  mapRows(lines, rowAt), mapLegend());
}
