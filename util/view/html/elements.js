// SPDX-License-Identifier: GPL-2.0-or-later
// Elements from data. Names only ever become text nodes or attribute values, never markup.
/* exported byId, element, percent, count, plural, paragraphs, shareBar, headRow, viewTable, more */
/* exported ifLong, styled */

const byId = (id) => document.getElementById(id);

// `selector` is a tag with classes: "td.number". Attributes that are null are left out.
function element(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split(".");
  const made = document.createElement(tag);
  made.classList.add(...classes.filter(Boolean));
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") made.addEventListener(name, value);
    else if (value !== null) made.setAttribute(name, value);
  }
  for (const child of children.flat()) {
    if (child !== null) made.append(child);
  }
  return made;
}

function percent(share) {
  if (!share) return "";
  return share < 0.05 ? "<0.1%" : `${share.toFixed(1)}%`;
}

const count = (number) => number.toLocaleString("en-US");
const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

// The class of a cell that is wrapped, as C++ names and sentences must be.
const ifLong = (text) => (text.length > 44 ? "long" : "");

function styled(selector, cell, attributes = {}) {
  const [text, style = ""] = [cell].flat();
  return element(`${selector}.${style}.${ifLong(text)}`, attributes, text);
}

const paragraphs = (lines) => lines.map((line) => styled("p.line", line));

function more(number, noun) {
  return number ? element("p.dim", {}, `and ${plural(number, `more ${noun}`)}`) : null;
}

// Each part is a class and a percentage of the bar.
function shareBar(...parts) {
  return element("span.bar", { "aria-hidden": "true" },
    parts.filter(([, share]) => share > 0).map(([kind, share]) =>
      element(`span.${kind}`, { style: `width: ${share}%` })));
}

function headRow(columns) {
  return element("thead", {}, element("tr", {}, columns.map((column) =>
    element(column.number ? "th.number" : "th", { scope: "col" }, column.name))));
}

// A table as the text report has it.
function viewTable(table, label) {
  const rows = table.rows.map((row) => element("tr", {}, row.caption !== undefined
    ? styled("td.caption", row.caption, { colspan: table.columns.length })
    : row.map((cell, index) => styled(table.columns[index].number ? "td.number" : "td", cell))));
  return element("div", {},
    paragraphs(table.head),
    rows.length ? element("div.scroller", {}, element("table.data", { "aria-label": label },
      headRow(table.columns), element("tbody", {}, rows))) : null,
    more(table.more, "row"),
    paragraphs(table.foot));
}
