// SPDX-License-Identifier: GPL-2.0-or-later
// All that is known of one owner, type or function. A pane is its `node`, and perhaps a `selectMember`.
/* global report, lists, element, plural, section, chips, drawText, wholeText, shortText, paragraphs */
/* global addressOfFunction, link, viewTable, usersTable, heatMap, layoutTable */
/* exported PANES, makePane, typeFlags, layoutFacts */

const quoted = (name) => `'${wholeText(name).replaceAll("'", "'\\''")}'`;
const command = (text) => element("code", {}, `datatype-prof ${text}`);
const figures = (entry) => entry.figures.map(([name, figure]) => `${name}: ${figure}`);

const leftOut = (what, text) =>
  element("p.dim", {}, `${what} left out to keep this file small and quick to write: `, command(text));

function makePane(entry, facts, intro, sections) {
  const parts = sections.filter(Boolean), whole = wholeText(entry.whole || entry.name);
  return element("div", {},
    element("h2", { tabindex: -1 }, drawText(entry.name), entry.mark),
    whole === shortText(entry.name) ? null
      : element("details", {}, element("summary", {}, "Full name"), element("code", {}, whole)),
    chips(facts), intro,
    parts.length < 3 ? null : element("nav.contents", { "aria-label": "Sections" }, parts.map((part) =>
      link({ ...entry.address, section: part.dataset.section }, part.firstChild.textContent))),
    parts);
}

// Those of all the `entries`, each once and the most at stake first. They link to where they are from.
function findingsOf(here, ...entries) {
  const found = new Map();
  for (const entry of [here, ...entries].filter((other) => other && other.details)) {
    for (const finding of entry.details.findings || []) {
      const key = wholeText([finding.subject, finding.evidence].flat());
      if (!found.has(key)) found.set(key, { ...finding, entry });
    }
  }
  return [...found.values()].sort((a, b) => b.share - a.share).map(({ entry, ...finding }) =>
    element("div.finding", {},
      element("p", {}, element("b", {}, `${finding.problem}, ${finding.stake} at stake`), " in ",
        link(entry !== here && { ...entry.address, section: "diagnosis" }, drawText(finding.subject))),
      element("p", {}, drawText(finding.evidence), "."),
      element("p", {}, element("b", {}, "Cure: "), drawText(finding.cure), ".")));
}

const callersSection = (entry, argument) => section("Callers",
  viewTable(entry.details.callers, "Callers", { context: entry }) ||
    (argument ? leftOut("They were", `callers ${argument}`) : null));

function ownerPane(owner) {
  const { details } = owner, types = lists.type.entries;
  const holder = types[owner.holder], type = types[owner.type], place = wholeText(owner.place);
  const intro = [
    element("p", {}, drawText(owner.what)),
    place ? element("p", {}, "Most in ", link(addressOfFunction(place), drawText(owner.place))) : null,
    holder ? element("p", {}, "A member of ",
      link({ ...holder.address, member: owner.member }, drawText(holder.name), holder.mark)) : null,
    type && type.size !== undefined
      ? element("p", {}, "The type is ", link(type.address, drawText(type.name), type.mark)) : null,
    details ? null : leftOut("Its details were", `report -s path --owner=${quoted(owner.name)}`)];
  return { node: makePane(owner, [`${owner.percent} of all`, ...figures(owner)], intro, details ? [
    section("Diagnosis", findingsOf(owner, holder),
      holder && holder.details && holder.details.patch && element("p", {}, "There is ",
        link({ ...holder.address, section: "patch" }, "a patch for ", drawText(holder.name)), ".")),
    section("Paths", viewTable(details.paths, "Paths")),
    section("Types", viewTable(details.types, "Types")),
    section("Code", viewTable(details.code, "Code")),
    section("Allocations", viewTable(details.allocations, "Allocations")),
    callersSection(owner, owner.is_named && `--owner=${quoted(owner.name)}`),
    section("Sharing", viewTable(details.sharing, "Sharing"))] : []) };
}

function functionPane(entry) {
  const { details } = entry;
  const facts = [
    entry.percent ? `${entry.percent} of all` : "it only calls others, or was inlined",
    `${entry.total} with its callees`, ...figures(entry), entry.dso];
  const intro = details ? null : leftOut("Its details were", `callers ${quoted(entry.name)}`);
  return { node: makePane(entry, facts, intro, details ? [
    section("Data", viewTable(details.members, "Data")),
    section("Lines", viewTable(details.lines, "Lines")),
    callersSection(entry, quoted(entry.name))] : []) };
}

const layoutFacts = ({ facts }) => [
  plural(facts.size, "byte"), plural(facts.cache_lines, "cache line"),
  facts.hole_bytes && `${plural(facts.hole_bytes, "byte")} of holes`,
  facts.file && `${facts.file.split("/").pop()}:${facts.line}`];

// What a reader should not miss.
const typeFlags = ({ details = {} }) => [
  details.falsely_shared && "false sharing",
  details.patch ? "has a patch" : details.reordered && "has a better order"].filter(Boolean);

const codeBlock = (label, content) =>
  element("pre", { tabindex: 0, role: "group", "aria-label": label }, content);

function patchSection(type) {
  const { patch, refusal, reordered } = type.details;
  if (!reordered) return null;
  if (!patch) {
    return section("Patch", refusal ? paragraphs([refusal]) : null,
      element("p", {}, "At the top of the sources: ",
        command(`advise --patch --data-type=${quoted(type.whole)}`)));
  }
  const lines = patch.text.split(/(?<=\n)/), start = lines.indexOf("---\n");
  const look = (line, index) => index > start && { "+": "added", "-": "removed", "@": "dim" }[line[0]] || "";
  return section("Patch",
    element("p", {}, element("a", {
      href: `data:text/x-diff;base64,${patch.bytes}`, download: `${type.label.replace(/\W+/g, "-")}.patch`,
    }, "Save the patch"), ", and give it to ", element("code", {}, "git apply"), "."),
    codeBlock("Patch", lines.map((line, index) => element(`span.${look(line, index)}`, {}, line))));
}

function heldOwners(owners) {
  const columns = [
    { name: "percent", number: true }, { name: "owner", names: true }, { name: "what" }];
  const rows = owners.map((owner) => [owner.percent, owner.name, owner.what]);
  return rows.length ? [element("h4", {}, "What its members own"),
    viewTable({ head: [], foot: [], columns, rows }, "What its members own")] : null;
}

// A container's nodes have other types than its holder. An owner that adds no site is passed over.
function heldAllocations(own, owners) {
  const sitesOf = (table) => (table ? table.rows.map((row) => wholeText(row.at(-1))) : []);
  const seen = new Set(sitesOf(own));
  return owners.map((owner) => {
    const table = owner.details && owner.details.allocations, before = seen.size;
    for (const site of sitesOf(table)) seen.add(site);
    return seen.size === before ? null : [
      element("h4", {}, "Reached through ", link(owner.address, drawText(owner.name))),
      viewTable(table, "Allocations of an owner")];
  });
}

function typePane(type) {
  const { details } = type, layout = details && details.layout, context = type;
  // A layout's head has its own share, which includes where the type is a part of another.
  const facts = layout ? layoutFacts(layout)
    : [type.percent && `${type.percent} of all`, ...figures(type), type.size && plural(type.size, "byte")];
  if (!details) {
    return { node: makePane(type, facts,
      leftOut("Its details were", `annotate --data-type=${quoted(type.whole)}`), []) };
  }
  const members = layout && layoutTable(type);
  const held = lists.owner.entries.filter((owner) => lists.type.entries[owner.holder] === type);
  return { selectMember: members && members.select, node: makePane(type, facts,
    layout ? paragraphs(layout.head) : null, [
      layout && section("Cache lines", heatMap(type, layout)),
      layout && section("Layout", members.nodes),
      details.users && section("Code", usersTable(details.users)),
      report.summary.has_counts && section("Counts", viewTable(details.counts, "Counts", { context })),
      layout && section("Diagnosis", findingsOf(type, ...held),
        viewTable(details.advice, "Advice", { context }),
        details.code && !details.patch ? codeBlock("The new order", details.code) : null),
      patchSection(type),
      section("Sharing", viewTable(details.sharing, "Sharing", { context })),
      section("Owners and paths", heldOwners(held),
        details.owners && [element("h4", {}, "What leads to it"), viewTable(details.owners, "Paths")]),
      section("Allocations", viewTable(details.allocations, "Allocations", { context }),
        details.leaks && [element("h4", {}, "Never freed"), viewTable(details.leaks, "Leaks", { context })],
        heldAllocations(details.allocations, held)),
      callersSection(type, type.size !== undefined && type.percent && quoted(type.whole))]) };
}

const PANES = { owner: ownerPane, type: typePane, function: functionPane };
