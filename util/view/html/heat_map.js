// SPDX-License-Identifier: GPL-2.0-or-later
// A type's cache lines, one to a row, with each member as wide as its bytes.
/* global element, percent, count, plural */
/* exported heatMap */

const LINE_SIZE = 64;
// The least share of each level of heat. Lightness alone tells the levels apart.
const HEAT_STEPS = [0, 1, 5, 15, 40];
// In a map longer than this, runs of lines without samples are folded.
const LONG_MAP = 12;
const SHORTEST_FOLD = 3;
// A piece of fewer bytes has no room for a label.
const LABELLED_BYTES = 3;

const heatLevel = (share) => (share > 0 ? HEAT_STEPS.filter((step) => share >= step).length : 0);

function mapPiece([width, path, heat, isWritten, member], offset, showMember) {
  const style = `grid-column: span ${width}`;
  const where = `${plural(width, "byte")} at ${offset}`;
  if (path === undefined) return element("span.piece.hole", { style, title: `hole, ${where}` });
  const use = heat ? `${percent(heat)}${isWritten ? ", written" : ""}` : "no samples";
  const title = `${path}: ${use}; ${where}`;
  return element(`button.piece.heat${heatLevel(heat)}.${isWritten ? "written" : ""}`, {
    type: "button", style, title, "aria-label": title, tabindex: heat ? null : -1,
    click: () => showMember(member),
  }, width < LABELLED_BYTES ? [] : [
    element("span", {}, path.split(".").pop()), element("b", {}, percent(heat))]);
}

function lineNumbers(first, last) {
  const end = last.first + last.count - 1;
  return end === first.first ? count(end) : `${count(first.first)}–${count(end)}`;
}

function mapRow(line, showMember) {
  let offset = line.first * LINE_SIZE;
  const pieces = line.pieces.map((piece) => {
    offset += piece[0];
    return mapPiece(piece, offset - piece[0], showMember);
  });
  return element("div.map-row", {},
    element("span.label", {}, lineNumbers(line, line)),
    element("div.bytes", {}, pieces),
    element("span.total", {}, percent(line.heat)));
}

function foldedRows(lines, showMember) {
  const unfold = () => {
    const rows = lines.map((line) => mapRow(line, showMember));
    row.replaceWith(...rows);
    rows[0].tabIndex = -1;
    rows[0].focus();
  };
  const total = lines.reduce((sum, line) => sum + line.count, 0);
  const row = element("div.map-row", {},
    element("span.label", {}, lineNumbers(lines[0], lines[lines.length - 1])),
    element("button.fold", { type: "button", click: unfold },
      `${plural(total, "line")} without samples`));
  return row;
}

function mapRows(lines, showMember) {
  const rows = [];
  for (let start = 0; start < lines.length;) {
    let end = start;
    while (lines.length > LONG_MAP && end < lines.length && !lines[end].heat) end++;
    if (end - start >= SHORTEST_FOLD) {
      rows.push(foldedRows(lines.slice(start, end), showMember));
      start = end;
    } else {
      rows.push(mapRow(lines[start++], showMember));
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

// `showMember` is given the index of the layout's row that a click chose.
function heatMap(lines, showMember) {
  const ticks = Array.from({ length: LINE_SIZE / 8 }, (_, index) =>
    element("span", { style: "grid-column: span 8" }, index * 8));
  return element("div.map", { role: "group", "aria-label": "Heat map of the cache lines" },
    element("div.map-row.ruler", { "aria-hidden": "true" },
      element("span.label", {}, "line"), element("div.bytes", {}, ticks),
      element("span.total", {}, "heat")),
    mapRows(lines, showMember),
    mapLegend());
}
