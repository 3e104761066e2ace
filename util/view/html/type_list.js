// SPDX-License-Identifier: GPL-2.0-or-later
// The table of types, which can be sorted and searched.
/* global byId, element, percent, count, plural, shareBar, findings */
/* exported typeList */

// A number's first click gives the largest first.
const LIST_COLUMNS = [
  { name: "type", key: "shown" },
  { name: "share", key: "share", number: true },
  { name: "stores", key: "stored", number: true, title: "the part of its share that is stores" },
  { name: "bytes", key: "size", number: true }];

function searchText(type) {
  const details = type.details || {};
  const places = details.layout ? details.layout.members.filter((member) => member.users) : [details];
  const words = places.map((place) =>
    [place.text, place.users ? place.users.rows.map((user) => user[2]) : []]);
  return [type.name, type.shown, words].flat(3).join("\n").toLowerCase();
}

const wholePercent = (share) => (share < 1 ? "<1%" : `${share.toFixed(0)}%`);

function listRow(type, index, hottest) {
  const width = type.share / hottest;
  return element("tr", { click: () => { location.hash = `type-${index}`; } },
    element("td.type", {},
      element(type.size === null ? "a.dim" : "a", { href: `#type-${index}`, title: type.name }, type.shown),
      type.size === null ? null
        : shareBar(["load", (100 - type.stored) * width], ["store", type.stored * width]),
      element("span.finding", {}, findings(type).map(([, text]) => text).join(", "))),
    element("td.number", {}, percent(type.share)),
    element("td.number.dim", {}, type.size !== null && type.stored ? wholePercent(type.stored) : ""),
    element("td.number.dim", {}, type.size === null ? "" : count(type.size)));
}

// Returns the function that marks a type, given by its index, as the one that is shown.
function typeList(types) {
  const table = byId("types"), search = byId("search"), body = element("tbody", {});
  const hottest = types.find((type) => type.size !== null) || {};
  const entries = types.map((type, index) =>
    ({ type, row: listRow(type, index, hottest.share), text: searchText(type) }));
  const heads = LIST_COLUMNS.map((column) =>
    element(column.number ? "th.number" : "th", { scope: "col" }, element("button", {
      type: "button", title: column.title || null, click: () => sortBy(column),
    }, column.name)));
  const links = () => [...body.querySelectorAll("tr:not([hidden]) a")];

  function sortBy(column) {
    const head = heads[LIST_COLUMNS.indexOf(column)], before = head.getAttribute("aria-sort");
    const ascends = before ? before === "descending" : !column.number;
    const compare = (a, b) => (column.number ? a - b : a.localeCompare(b, "en"));
    heads.forEach((other) => other.removeAttribute("aria-sort"));
    head.setAttribute("aria-sort", ascends ? "ascending" : "descending");
    [...entries].sort((a, b) => (ascends ? 1 : -1) * compare(a.type[column.key], b.type[column.key]))
      .forEach((entry) => body.append(entry.row));
  }

  function filter() {
    const words = search.value.toLowerCase().split(/\s+/);
    for (const entry of entries) entry.row.hidden = !words.every((word) => entry.text.includes(word));
    const found = links().length;
    byId("found").textContent =
      `${found < types.length ? `${count(found)} of ` : ""}${plural(types.length, "row")}`;
  }

  function step(event) {
    const isInSearch = event.target === search;
    const move = { ArrowDown: 1, ArrowUp: -1, Enter: isInSearch ? 1 : 0 }[event.key];
    const all = links(), at = all.indexOf(event.target);
    if (!move || (at < 0 && !isInSearch)) return;
    event.preventDefault();
    if (at + move < 0) search.focus();
    if (!all[at + move]) return;
    // Stepping through the list leaves no trail for the back button.
    location.replace(all[at + move].href);
    all[at + move].focus();
  }

  table.append(element("thead", {}, element("tr", {}, heads)), body);
  search.addEventListener("input", filter);
  search.parentElement.addEventListener("keydown", step);
  sortBy(LIST_COLUMNS[1]);
  filter();
  return (index) => entries.forEach(({ row }, at) => row.setAttribute("aria-current", at === index));
}
