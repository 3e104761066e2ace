// SPDX-License-Identifier: GPL-2.0-or-later
// A list with the pane of its chosen entry: beside it, or in a narrow window just under that entry.
/* global narrow, element, count, plural, shareBar, drawText, wholeText, shortText, addressOf */
/* global PANES, typeFlags, diffPane, diffFigures */
/* exported listView */

const ORDERS = {
  name: (a, b) => a.label.localeCompare(b.label, "en"),
  "share of stores": (a, b) => b.stored - a.stored,
  size: (a, b) => (b.size || 0) - (a.size || 0),
};
const STEPS = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10, End: Infinity, Home: -Infinity };

// A type is also found by its members, and by the functions that touch them.
function searchText(entry) {
  const details = entry.details || {};
  const places = details.layout ? details.layout.members.filter((member) => member.users) : [details];
  const texts = [entry.name, entry.whole, entry.what, ...places.flatMap((place) =>
    [place.text, ...place.users ? place.users.rows.map((user) => user[2]) : []])].filter(Boolean);
  return [entry.label, ...texts.map(wholeText), ...texts.map(shortText)].join("\n").toLowerCase();
}

// An entry's figure, the line under its name, and the parts of its bar.
function entryLook(kind, entry, scale) {
  if (entry.table) {
    const { change, verdict, isEstablished } = diffFigures(entry);
    return [change, element(isEstablished ? "span.flag" : "span", {}, verdict), []];
  }
  const width = entry.share * scale;
  if (kind === "owner") {
    return [entry.percent, drawText(entry.what), [[entry.is_named ? "load" : "other", width]]];
  }
  if (kind === "function") {
    return [entry.percent, entry.dso || `${entry.total} with its callees`, [["load", width]]];
  }
  const notes = [entry.size && plural(entry.size, "byte"), entry.behind && `${entry.behind} behind`];
  const flags = typeFlags(entry).map((flag) => [", ", element("span.flag", {}, flag)]);
  return [entry.percent, [notes.filter(Boolean).join(", "), flags],
    entry.size === undefined ? [["other", width]]
      : [["load", width * (1 - entry.stored / 100)], ["store", width * entry.stored / 100]]];
}

function listItem(kind, entry, scale) {
  const [figure, note, bar] = entryLook(kind, entry, scale);
  return element("li", {}, element("a.entry", { href: addressOf(entry.address), tabindex: -1 },
    element("span.label", {}, drawText(entry.name), entry.mark), element("span.number", {}, figure),
    element("span.note", {}, note), bar.length ? shareBar(...bar) : null));
}

// Returns its `node`, its `search` box, and `show`, which takes a label or null and gives the pane.
function listView(kind, title, { entries, left_out: leftOut }) {
  // The bars compare data. That of an outcome such as (unknown) may be cut off.
  const isData = (entry) => entry.is_named || entry.size !== undefined || kind === "function";
  const scale = 100 / Math.max(0, ...entries.filter(isData).map((entry) => entry.share));
  const items = new Map(entries.map((entry) => [entry, listItem(kind, entry, scale)]));
  const list = element("ol", { "aria-label": title }, [...items.values()]);
  const found = element("p.dim", { role: "status" }), holder = element("article.pane", {});
  const search = element("input", {
    type: "search", "aria-label": `Search ${title.toLowerCase()}`, placeholder: "Search  ( / )",
    autocomplete: "off", input: filter,
  });
  const orders = entries.some((entry) => "stored" in entry) ? Object.keys(ORDERS) : ["name"];
  const order = element("select", { "aria-label": "Order", change: sort },
    ["rank", ...orders].map((name) => element("option", { value: name }, `by ${name}`)));
  const node = element("div.split", { keydown: leavePane },
    element("div.list", { keydown: step }, element("div.tools", {}, search, order), list, found));
  const links = () => [...list.querySelectorAll(":scope > :not([hidden]) > a")];
  const linkOf = (entry) => items.get(entry).firstChild;
  let chosen = null, pane = null, wasNarrow = null;

  // The list is one stop for Tab, so the next stop is in the pane.
  function placeStop() {
    const all = links(), stop = chosen && all.includes(linkOf(chosen)) ? linkOf(chosen) : all[0];
    for (const item of items.values()) item.firstChild.tabIndex = item.firstChild === stop ? 0 : -1;
  }

  function sort() {
    list.append(...[...entries].sort(ORDERS[order.value] || (() => 0)).map((entry) => items.get(entry)));
    placeStop();
  }

  function filter() {
    const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    for (const [entry, item] of items) {
      if (words.length) entry.searchText = entry.searchText || searchText(entry);
      item.hidden = !words.every((word) => entry.searchText.includes(word));
    }
    const shown = links().length;
    found.textContent = `${shown < entries.length ? `${count(shown)} of ` : ""}` +
      `${plural(entries.length, "row")}${leftOut ? `; ${count(leftOut)} colder ones were left out` : ""}`;
    placeStop();
  }

  function step(event) {
    const all = links(), at = all.indexOf(event.target), isInSearch = event.target === search;
    const move = isInSearch ? { ArrowDown: 1, Enter: 1 }[event.key] : at >= 0 && STEPS[event.key];
    if (!move || !all.length || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    if (at + move === -1) return search.focus();
    const next = all[Math.max(0, Math.min(at + move, all.length - 1))];
    next.focus();
    // Stepping through the list leaves no trail for the back button.
    if (next.getAttribute("aria-current") !== "true") location.replace(next.href);
  }

  // A pane may have hundreds of stops for Shift-Tab.
  function leavePane(event) {
    if (event.key === "Escape" && holder.contains(event.target)) {
      (items.get(chosen).hidden ? search : linkOf(chosen)).focus();
    }
  }

  // In a narrow window the link of the open entry closes it.
  function mark(isChosen) {
    linkOf(chosen).setAttribute("aria-current", isChosen);
    linkOf(chosen).href =
      addressOf(isChosen && narrow.matches ? { view: title.toLowerCase() } : chosen.address);
  }

  function choose(entry) {
    if (chosen) mark(false);
    holder.remove();
    [chosen, wasNarrow] = [entry, narrow.matches];
    pane = entry && (entry.table ? diffPane : PANES[kind])(entry);
    if (!entry) return;
    mark(true);
    holder.replaceChildren(pane.node);
    (narrow.matches ? items.get(entry) : node).append(holder);
  }

  function show(label) {
    const first = entries.find((entry) =>
      (entry.layouts || []).some(Boolean) || (entry.details || {}).layout);
    const entry = entries.find((other) => other.label === label) ||
      (narrow.matches ? null : first || entries[0] || null);
    if (entry !== chosen || wasNarrow !== narrow.matches) choose(entry);
    if (entry && label !== null && items.get(entry).hidden) {
      search.value = "";
      filter();
    }
    placeStop();
    return pane && { ...pane, link: linkOf(entry), label: entry.label };
  }

  filter();
  if (!entries.length) node.replaceChildren(element("p.notice", {}, "There are no samples to show."));
  return { node, search, show };
}
