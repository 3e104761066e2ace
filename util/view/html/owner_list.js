// SPDX-License-Identifier: GPL-2.0-or-later
// The ranking of owners. A row opens into its paths, types and code.
/* global element, percent, paragraphs, styled, shareBar, headRow, more */
/* exported ownerList */

function partRow(part) {
  const name = part.type === null ? part.name : element("a.link", { href: `#type-${part.type}` }, part.name);
  return element("tr", {},
    element("td.number", {}, percent(part.share)), element("td.dim", {}, part.op),
    element("td.part", {}, name));
}

function ownerDetails({ details }) {
  if (!details) {
    return element("p.notice", {},
      "Its details were left out to keep this file small; datatype-prof report --owner has them.");
  }
  const { holder } = details;
  return [
    holder && element("p", {}, "A member of ",
      element("a.link", { href: `#type-${holder.type}` }, holder.name)),
    ...details.aspects.flatMap(({ title, parts, rest }) => [
      element("h3", {}, title),
      element("table.data.parts", { "aria-label": title }, element("tbody", {}, parts.map(partRow))),
      more(rest, "row")])];
}

function ownerRow(ranking, index, hottest) {
  const owner = ranking.owners[index], cells = ranking.rows[index];
  const nameAt = ranking.columns.findIndex((column) => column.name === "owner");
  const button = styled("button.opener", cells[nameAt], { type: "button", "aria-expanded": false });
  let opened = null;
  const toggle = () => {
    if (opened) opened.remove();
    opened = opened ? null : element("tr.opened", {}, element("td", {}),
      element("td", { colspan: cells.length }, ownerDetails(owner)));
    if (opened) row.after(opened);
    button.setAttribute("aria-expanded", Boolean(opened));
  };
  const row = element("tr.owner", { click: toggle },
    element("td", {}, shareBar([owner.is_named ? "load" : "other", 100 * owner.share / hottest])),
    cells.map((cell, at) => (at === nameAt ? element("td", {}, button)
      : styled(ranking.columns[at].number ? "td.number" : "td", cell))));
  return row;
}

function ownerList(ranking) {
  if (!ranking.rows.length) return element("p.notice", {}, "There are no samples to show.");
  const hottest = Math.max(...ranking.owners.map((owner) => owner.share));
  return element("div", {},
    element("div.scroller", {}, element("table.data", { id: "owners", "aria-label": "Owners" },
      headRow([{ name: "" }, ...ranking.columns]),
      element("tbody", {}, ranking.owners.map((_, index) => ownerRow(ranking, index, hottest))))),
    paragraphs(ranking.foot));
}
