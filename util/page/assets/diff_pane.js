// SPDX-License-Identifier: GPL-2.0-or-later
// One group of a diff: its rows, and for a struct the cache lines of both sides.
/* global element, shareBar, section, chips, wholeText, shortText, styleOf, paragraphs, viewTable, heatMap */
/* global makePane, layoutFacts, memberAddress */
/* exported diffPane, diffFigures, diffLinks */

// The texts of a group's own row. Its verdict has no title, and follows the change.
function diffFigures({ table: { columns, rows: [row] } }) {
  const at = (name) => columns.findIndex((column) => column.name === name);
  const text = (index) => (index < 0 ? "" : wholeText(row[index]));
  return {
    before: text(at("before")), after: text(at("after")), change: text(at("change")),
    verdict: text(at("change") + 1), interval: text(at("interval")),
    isEstablished: styleOf(row[at("change")]) !== "dim",
  };
}

// How viewTable() finds the address of each row, whose groups are the `entries`.
function diffLinks({ rows }, entries) {
  const groups = new Map();
  let index = -1;
  for (const row of rows) groups.set(row, entries[row.depth ? index : ++index]);
  return { addressOfName: (cell, column, row) => column.indented && groups.get(row) &&
    memberAddress(groups.get(row), row.depth && { path: shortText(cell) }) };
}

function sideMap(entry, title, layout) {
  return layout &&
    section(title, chips(layoutFacts(layout)), paragraphs(layout.head), heatMap(entry, layout));
}

function diffPane(entry) {
  const texts = diffFigures(entry), most = Math.max(entry.before, entry.after);
  const [before, after] = entry.layouts || [], { columns, rows } = entry.table;
  const last = columns.length - 1;
  const table = viewTable(entry.table, "Changes", diffLinks(entry.table, [entry]));
  const bars = element("div.sides", {}, ["before", "after"].map((side) => [
    element("span", {}, side), shareBar([side === "after" ? "load" : "other", 100 * entry[side] / most]),
    element("span.number", {}, texts[side])]));

  function selectMember(path) {
    const index = rows.findIndex((row) => row.depth && path &&
      `${shortText(row.cells[last])}.`.startsWith(`${path}.`));
    const drawn = [...table.querySelectorAll("tbody tr")];
    drawn.forEach((row, at) => row.classList.toggle("chosen", at === index));
    return index < 0 ? null : drawn[index].querySelector("a");
  }

  return { selectMember, node: makePane(entry,
    [texts.change, texts.verdict, texts.interval && `interval ${texts.interval}`], bars,
    [section("Changes", table), sideMap(entry, "Before", before), sideMap(entry, "After", after)]) };
}
