// SPDX-License-Identifier: GPL-2.0-or-later
// Tables as the commands print them. In a narrow pane, page.css makes a card of each row.
/* global element, more, drawText, wholeText, styleOf, paragraphs, addressOf, addressOfCell */
/* exported link, headRow, dataTable, viewTable, usersTable */

const link = (address, ...content) =>
  (address ? element("a", { href: addressOf(address) }, content) : content);

function headRow(columns) {
  return element("thead", {}, element("tr", {}, columns.map((column) =>
    element(column.number ? "th.number" : "th", { scope: "col" }, column.name))));
}

const dataTable = (selector, label, columns, rows) =>
  element("div.scroller", {}, element(`table.data.${selector}`, { "aria-label": label },
    headRow(columns), element("tbody", {}, rows)));

function tableCell(cell, column, depth, address) {
  const text = wholeText(cell), isLong = column.names && text.length > 24;
  const kind = column.number ? "number" : column.names && column.name || column.indented ? "names" : "";
  return element(`td.${kind}.${styleOf(cell)}.${isLong ? "long" : ""}.${text ? "" : "blank"}`, {
    "data-label": column.name && !column.indented ? column.name : null,
    style: column.indented && depth ? `--depth: ${Math.min(depth, 12)}` : null,
  }, link(address, drawText(cell)));
}

function tableRow(row, columns, addressOfName) {
  if (row.caption !== undefined) {
    return element("tr.rule", {}, element("td", { colspan: columns.length }, drawText(row.caption)));
  }
  return element("tr", {}, (row.cells || row).map((cell, index) =>
    tableCell(cell, columns[index], row.depth, addressOfName(cell, columns[index], row))));
}

// `how` may have the `context` of addressOfCell(), or an `addressOfName` to use instead.
function viewTable(table, label, how = {}) {
  if (!table) return null;
  // An allocation of unknown type has nothing to do with the samples that the types list as unknown.
  const isOfAllocations = table.columns.some((column) => column.name === "bytes");
  const addressOfName = how.addressOfName || ((cell, column) =>
    !(isOfAllocations && wholeText(cell) === "(unknown)") && addressOfCell(cell, column, how.context));
  const rows = table.rows.map((row) => tableRow(row, table.columns, addressOfName));
  return element("div", {}, paragraphs(table.head),
    rows.length ? dataTable("", label, table.columns, rows) : null,
    more(table.more, "row"), paragraphs(table.foot));
}

function usersTable(users) {
  const columns = [
    { name: "share", number: true }, { name: "op" }, { name: "function", names: true }, { name: "line" }];
  return viewTable({ head: [], foot: [], columns, ...users }, "Code");
}
