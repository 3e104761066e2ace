// SPDX-License-Identifier: GPL-2.0-or-later
// The fragment names what is shown: #type=struct+node&member=next. Names in tables lead there.
/* global report, wholeText, shortText, styleOf */
/* exported lists, addressOf, currentAddress, addressOfCell, addressOfFunction, ownerNamed */

// A diff has one list, of whatever its rows are grouped by.
const DIFF_KIND = report.diff && (report.diff.key === "sym" ? "function" : report.diff.key);
const lists = report.lists || { [DIFF_KIND]: report.diff.list };

// Brackets are escaped too, since mail programs end a link at them.
const addressOf = (fields) => `#${new URLSearchParams(fields)}`;
const currentAddress = () => new URLSearchParams(location.hash.slice(1));

// Each name, as any table spells it, with its entries.
const named = { owner: new Map(), type: new Map(), function: new Map() };

function aliasesOf(entry) {
  const names = [entry.name, entry.whole, entry.alias].filter(Boolean).map(wholeText);
  return new Set(names.flatMap((name) =>
    [name, name.replace(/^(struct|union|class) /, ""), name.replace(/\.lto_priv\..*/, "")]));
}

// Entries get a `label` that no other of their list has, which is also their address.
function labelEntries(kind, entries) {
  const labels = new Set();
  for (const entry of entries) {
    entry.name = entry.name || entry.table.rows[0][entry.table.columns.length - 1];
    const unowned = kind === "owner" && !entry.is_named && report.lists && lists.type.entries[entry.type];
    if (unowned && unowned.size !== undefined) entry.mark = ` ${unowned.label}`;
    const label = shortText(entry.name) + (entry.mark || "");
    let number = 1;
    while (labels.has(number > 1 ? `${label}~${number}` : label)) number++;
    if (number > 1) entry.mark = `${entry.mark || ""}~${number}`;
    entry.label = shortText(entry.name) + (entry.mark || "");
    entry.address = { [kind]: entry.label };
    labels.add(entry.label);
    for (const alias of report.lists && entry.is_named !== false ? aliasesOf(entry) : []) {
      named[kind].set(alias, [...named[kind].get(alias) || [], entry]);
    }
  }
}

for (const [kind, list] of Object.entries(lists)) labelEntries(kind, list.entries);

const only = (entries) => (entries && entries.length === 1 ? entries[0] : null);
const ownerNamed = (name) => only(named.owner.get(name));

// Of types with one name, a mark must say which, or else it is the one whose pane this is.
function typeNamed(name, mark, context) {
  const types = named.type.get(name) || [];
  if (types.length < 2) return only(types);
  if (!mark) return types.includes(context) ? context : null;
  return only(types.filter((type) => type.mark.startsWith(mark.slice(0, -1) + "]") ||
    type.mark.startsWith(mark.slice(0, -1) + ",")));
}

// "node.next", "long int (total)" or a type, with perhaps a mark after it.
function addressOfData(text, context) {
  const [, bare, mark] = /^(.*?)( \[[^[\]]+\])?$/.exec(text);
  const whole = typeNamed(bare, mark, context);
  if (whole) return whole.address;
  for (const { 0: separator, index } of bare.matchAll(/\.| \(/g)) {
    const type = typeNamed(bare.slice(0, index), mark, context);
    if (type) return separator === "." ? { ...type.address, member: bare.slice(index + 1) } : type.address;
  }
  return null;
}

// It may have a share or an arrow before it, and a line after it.
function addressOfFunction(text) {
  const name = text.replace(/^(<- | *<?[\d.]+% )/, "");
  const entry = only(named.function.get(name)) ||
    only(named.function.get(name.replace(/( \S+:\d+| \S*\+0x\w+|, in ).*/, "")));
  return entry && entry.address;
}

// `context` is the type whose pane has the cell, if any.
function addressOfCell(cell, column, context) {
  const text = wholeText(cell), owner = ownerNamed(text);
  if (!column.names || column.name === "path" || column.name === "comm") return null;
  if (column.name === "owner" || (column.name === "what" && owner)) return owner && owner.address;
  if (styleOf(cell) === "heading") return null;
  if (styleOf(cell) !== "name") return text[0] === "(" ? addressOfData(text) : addressOfFunction(text);
  if (column.indented && column.name === "member" && context) {
    const isMember = context.details.layout.members.some((member) => member.path === text);
    return isMember ? { ...context.address, member: text } : addressOfData(text, context);
  }
  return addressOfData(text, context);
}
