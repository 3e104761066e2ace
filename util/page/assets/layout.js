// SPDX-License-Identifier: GPL-2.0-or-later
// A type's members. The one that the address names opens into its code, its owner and its callers.
/* global element, shareBar, drawText, wholeText, addressOf, addressOfFunction, ownerNamed */
/* global link, dataTable, viewTable, usersTable */
/* exported layoutTable, memberAddress */

const LAYOUT_COLUMNS = [
  { name: "" }, { name: "load", number: true }, { name: "store", number: true },
  { name: "offset", number: true }, { name: "size", number: true }, { name: "member" }];
// A layout with more rows than this opens without the members that have no samples.
const LONG_LAYOUT = 48;

const memberAddress = (type, member) =>
  (member && member.path ? { ...type.address, member: member.path } : type.address);

const figureCell = (label, text, style = "") =>
  element(`td.number.${style}.${text ? "" : "blank"}`, { "data-label": label }, text);

function userCell(users) {
  if (!users || !users.rows.length) return element("td.blank", {});
  const [[, , symbol, line]] = users.rows, others = users.rows.length + users.more - 1;
  return element(`td.names.${wholeText(symbol).length > 24 ? "long" : ""}`, { "data-label": "most in" },
    link(addressOfFunction(wholeText(symbol)), drawText(symbol)),
    element("span.dim", {}, ` ${line}${others ? ` +${others}` : ""}`));
}

// Only the innermost rows have bars. The figures of the others are sums, and are dimmed.
function memberRow(type, layout, member, scale) {
  if (member.kind === "rule") {
    return element("tr.rule", {},
      element("td", { colspan: LAYOUT_COLUMNS.length + layout.counts.length + 1 }, member.text));
  }
  const sum = member.isSum ? "dim" : "";
  return element(`tr.${member.users || member.counted ? "touched" : "cold"}.${member.kind || ""}`, {},
    element("td.gauge", {}, member.users && !member.isSum
      ? shareBar(["load", member.load * scale], ["store", member.store * scale]) : null),
    figureCell("load", member.load_text, sum), figureCell("store", member.store_text, sum),
    figureCell("offset", member.offset, "dim"), figureCell("size", member.size, "dim"),
    element(`td.names.declaration.${wholeText(member.text).length > 40 ? "long" : ""}`,
      { style: `--depth: ${member.depth}` },
      link(member.path && memberAddress(type, member), drawText(member.text))),
    layout.counts.map((name, index) => figureCell(name, member.counts[index])),
    userCell(member.isSum ? null : member.users));
}

function memberDetails(type, member) {
  const owner = member.owner && ownerNamed(wholeText(member.owner));
  const callers = type.details.member_callers.find(([path]) => path === member.path);
  return element("div.inset", {},
    element("h4", {}, member.path),
    owner ? element("p", {}, "It leads to the owner ", link(owner.address, drawText(owner.name)),
      `, which has ${owner.percent} of the recording.`) : null,
    member.users ? usersTable(member.users) : element("p", {}, "No sample is on its own bytes."),
    callers ? [element("h4", {}, "Callers"), viewTable(callers[1], "Callers", { context: type })] : null);
}

// A report may name what lies deeper than any row, or several members at once.
function rowOfPath(members, path) {
  const plain = (text) => `${text.replaceAll("[]", "")}.`;
  const exact = members.findIndex((member) => member.path === path);
  const wanted = plain(path.split("|")[0]);
  return exact >= 0 ? exact
    : members.findLastIndex((member) => member.path && wanted.startsWith(plain(member.path)));
}

// Returns its `nodes`, and `select`, which opens the member with a path, or none, and gives its link.
function layoutTable(type) {
  const { layout } = type.details, { members } = layout;
  members.forEach((member, index) => {
    const next = members.slice(index + 1, index + 3).find((other) => other.kind !== "rule");
    member.isSum = Boolean(next) && next.depth > member.depth;
  });
  const hottest = members.reduce((most, member) =>
    (member.users && !member.isSum ? Math.max(most, member.load + member.store) : most), 0);
  const rows = members.map((member) => memberRow(type, layout, member, 100 / hottest));
  const columns = [
    ...LAYOUT_COLUMNS, ...layout.counts.map((name) => ({ name, number: true })), { name: "most in" }];
  const filter = element("input", { type: "checkbox", change: () => hideCold(filter.checked) });
  const opened = element("tr.opened", {});
  let chosen = -1;

  function hideCold(hides) {
    let rule = null;
    filter.checked = hides;
    members.forEach((member, index) => {
      rows[index].hidden = hides && !member.users && !member.counted && index !== chosen;
      if (member.kind === "rule") rule = rows[index];
      else if (!rows[index].hidden && rule) rule.hidden = false;
    });
  }

  // The link of the open member closes it.
  function mark(isChosen) {
    const opener = rows[chosen].querySelector(".declaration a");
    rows[chosen].classList.toggle("chosen", isChosen);
    opener.setAttribute("aria-expanded", isChosen);
    opener.href = addressOf(isChosen ? type.address : memberAddress(type, members[chosen]));
    return opener;
  }

  function select(path) {
    if (chosen >= 0) mark(false);
    opened.remove();
    chosen = path ? rowOfPath(members, path) : -1;
    if (chosen < 0) return null;
    hideCold(filter.checked);
    opened.replaceChildren(element("td", { colspan: columns.length }, memberDetails(type, members[chosen])));
    rows[chosen].after(opened);
    return mark(true);
  }

  hideCold(members.length > LONG_LAYOUT);
  return { select, nodes: [
    element("p.legend", {}, element("span", {}, shareBar(["load", 100]), "load"),
      element("span", {}, shareBar(["store", 100]), "store"),
      element("label", {}, filter, "only members with samples")),
    dataTable("layout", "Layout", columns, rows)] };
}
