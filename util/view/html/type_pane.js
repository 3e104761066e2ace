// SPDX-License-Identifier: GPL-2.0-or-later
// One type: its heat map, its layout with who touches each member, its sharing and its advice.
/* global byId, element, percent, plural, paragraphs, shareBar, headRow, viewTable, more, heatMap */
/* global ifLong */
/* exported typePane, findings */

const LAYOUT_COLUMNS = [
  { name: "" }, { name: "load", number: true }, { name: "store", number: true },
  { name: "offset", number: true }, { name: "size", number: true }, { name: "member" }];
// As many as any layout has, for a cell that reaches to the end of its row.
const ALL_COLUMNS = 10;
// A layout with more rows than this opens without the members that have no samples.
const LONG_LAYOUT = 48;

function usersTable(users) {
  const rows = users.rows.map(([share, op, symbol, line]) => element("tr", {},
    element("td.number", {}, percent(share)), element("td.dim", {}, op),
    element(`td.${ifLong(symbol)}`, {}, symbol), element("td.dim", {}, line)));
  const columns = [
    { name: "share", number: true }, { name: "op" }, { name: "function" }, { name: "line" }];
  return element("div", {},
    element("table.data.users", {}, headRow(columns), element("tbody", {}, rows)),
    more(users.more, "place"));
}

function usersButton(users) {
  const [[, , symbol, line]] = users.rows;
  const others = users.rows.length + users.more - 1;
  let opened = null;
  const toggle = () => {
    if (opened) opened.remove();
    opened = opened ? null : element("tr.opened", {}, element("td", { colspan: 3 }),
      element("td", { colspan: ALL_COLUMNS - 3 }, usersTable(users)));
    if (opened) button.closest("tr").after(opened);
    button.setAttribute("aria-expanded", Boolean(opened));
  };
  const button = element("button.opener", {
    type: "button", "aria-expanded": false, title: `${symbol} ${line}`, click: toggle,
  }, symbol, element("span.dim", {}, ` ${line}${others ? ` +${others}` : ""}`));
  return button;
}

// Only the innermost rows have bars. The figures of the others are sums, and are dimmed.
function memberRow(member, isSum, scale) {
  if (member.kind === "rule") {
    return element("tr.rule", {}, element("td", { colspan: ALL_COLUMNS }, member.text));
  }
  const figure = (share) => element(isSum ? "td.number.dim" : "td.number", {}, percent(share));
  const use = member.users || member.counted ? "touched" : "cold";
  return element(`tr.${use}.${member.kind || ""}`, { tabindex: -1 },
    element("td", {}, member.users && !isSum
      ? shareBar(["load", member.load * scale], ["store", member.store * scale]) : null),
    figure(member.load), figure(member.store),
    element("td.number.dim", {}, member.offset), element("td.number.dim", {}, member.size),
    element(`td.declaration.${ifLong(member.text)}`, { style: `--depth: ${member.depth}` }, member.text),
    (member.counts || []).map((text) => element("td.number", {}, text)),
    element("td.user", {}, member.users ? usersButton(member.users) : null));
}

function layoutSections(layout) {
  const { members } = layout;
  const isSum = members.map((member, index) => {
    const next = members.slice(index + 1, index + 3).find((other) => other.kind !== "rule");
    return Boolean(next) && next.depth > member.depth;
  });
  const hottest = members.reduce((most, member, index) =>
    (member.users && !isSum[index] ? Math.max(most, member.load + member.store) : most), 0);
  const rows = members.map((member, index) => memberRow(member, isSum[index], 100 / hottest));
  const columns = [
    ...LAYOUT_COLUMNS, ...layout.counts.map((name) => ({ name, number: true })),
    { name: "touched by" }];
  const table = element("table.data.layout", { "aria-label": "Layout" },
    headRow(columns), element("tbody", {}, rows));
  const filter = element("input", { type: "checkbox", change: () => hideCold(filter.checked) });

  function hideCold(hides) {
    let rule = null;
    filter.checked = hides;
    members.forEach((member, index) => {
      rows[index].hidden = hides && !member.users && !member.counted;
      if (member.kind === "rule") rule = rows[index];
      else if (!rows[index].hidden && rule) rule.hidden = false;
    });
  }

  function showMember(index) {
    const opener = rows[index].querySelector("[aria-expanded=false]");
    if (rows[index].hidden) hideCold(false);
    if (opener) opener.click();
    rows[index].focus({ preventScroll: true });
    rows[index].scrollIntoView({ block: "center" });
  }

  hideCold(members.length > LONG_LAYOUT);
  return [
    element("h3", {}, "Cache lines"), heatMap(layout.lines, showMember),
    element("div.title", {}, element("h3", {}, "Layout"),
      element("span.legend", {}, element("span", {}, shareBar(["load", 100]), "load"),
        element("span", {}, shareBar(["store", 100]), "store"),
        element("label", {}, filter, "only members with samples"))),
    element("div.scroller", {}, table)];
}

function typeFacts(type) {
  const facts = type.details && type.details.layout ? type.details.layout.facts : {};
  return [
    type.shown === type.name ? null : type.name,
    type.size === null ? null : plural(type.size, "byte"),
    facts.cache_lines && plural(facts.cache_lines, "cache line"),
    facts.hole_bytes && `${plural(facts.hole_bytes, "byte")} of holes`,
    facts.file && `${facts.file.split("/").pop()}:${facts.line}`,
  ].filter(Boolean);
}

// What a reader should not miss, each with the id of the section that has it.
function findings(type) {
  const details = type.details || {};
  return [
    details.falsely_shared && ["sharing", "false sharing"],
    details.reordered && ["advice", "has a better order"],
  ].filter(Boolean);
}

// The page holds no source text, so it has the command and not the patch.
function patchCommand(type) {
  const name = type.name.replaceAll("'", "'\\''");
  return element("p", {}, "For a patch of the source, run ",
    element("code", {}, `datatype-prof advise --patch --data-type='${name}'`));
}

function typeSections(type) {
  const { details } = type;
  if (!details) {
    return [element("p.notice", {},
      "Its details were left out to keep this file small; datatype-prof annotate has them.")];
  }
  if (!details.layout) {
    return [element("p", {}, `${percent(type.share)} of all; the percentages below are shares of these`),
      element("h3", {}, "Where"), usersTable(details.users)];
  }
  return [
    ...paragraphs(details.layout.head), ...layoutSections(details.layout),
    element("h3", { id: "sharing" }, "Sharing"), viewTable(details.sharing, "Sharing"),
    element("h3", { id: "advice" }, "Advice"), viewTable(details.advice, "Advice"),
    details.reordered ? patchCommand(type) : null,
    details.advice.code ? element("pre", { tabindex: 0 }, details.advice.code) : null];
}

function typePane(type) {
  return element("div", {}, element("h2", {}, type.shown),
    element("p.facts", {}, typeFacts(type).map((fact) => element("span", {}, fact)),
      findings(type).map(([id, text]) =>
        element("button.finding", { type: "button", click: () => byId(id).scrollIntoView() }, text))),
    typeSections(type));
}
