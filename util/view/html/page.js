// SPDX-License-Identifier: GPL-2.0-or-later
// The summary, the tabs and the theme. The address's fragment says what is shown.
/* global byId, element, percent, paragraphs, shareBar, viewTable, typeList, typePane, ownerList */

const OUTCOMES = [
  ["typed", ["typed"]], ["stack", ["stack_operation", "stack_canary"]], ["no access", ["no_access"]],
  ["interrupts off", ["interrupts_off"]], ["unknown", ["unknown"]], ["idle", ["idle"]]];

const report = JSON.parse(byId("data").textContent);
const TABS = ["Owners", "Types", ...Object.keys(report.tables)];

function outcomeBar(outcomes) {
  const parts = OUTCOMES.map(([name, keys], index) =>
    [`outcome${index}`, keys.reduce((sum, key) => sum + outcomes[key], 0), name]);
  return element("div.outcomes", {}, shareBar(...parts), element("p.legend", {},
    parts.filter(([, share]) => share).map(([kind, share, name]) =>
      element("span", {}, shareBar([kind, 100]), `${name} ${percent(share)}`))));
}

function recordingDetails(summary) {
  const facts = summary.inputs.flatMap(Object.entries).filter(([, value]) => value);
  facts.push(["written by", `datatype-prof ${summary.version}`]);
  return element("details", {}, element("summary", {}, "About the recording"),
    element("dl", {}, facts.flatMap(([name, value]) =>
      [element("dt", {}, name), element("dd", {}, value)])),
    paragraphs(summary.cures));
}

function drawSummary(summary) {
  const subject = summary.inputs.map((input) => input.file.split("/").pop()).join(", ");
  // The line of outcomes, which has no style, is drawn as the bar.
  const [first, ...notes] = summary.head.filter(Array.isArray);
  if (summary.metric !== "percent") notes.push(`shares and heat are of ${summary.metric}`);
  document.title = `${subject} - datatype-prof`;
  byId("subject").textContent = subject;
  byId("summary").append(...paragraphs([first]), outcomeBar(summary.outcomes), ...paragraphs(notes),
    recordingDetails(summary));
}

function drawTabs() {
  byId("Owners-view").append(ownerList(report.owners));
  for (const [name, table] of Object.entries(report.tables)) {
    byId("views").append(element("section", { id: `${name}-view` }, viewTable(table, name)));
  }
  byId("tabs").append(...TABS.map((name) =>
    element("a", { href: `#${name}` }, name)));
}

function setUpTheme() {
  const button = byId("theme"), preference = matchMedia("(prefers-color-scheme: dark)");
  const choose = (isDark) => {
    document.documentElement.classList.toggle("dark", isDark);
    button.textContent = isDark ? "Light" : "Dark";
  };
  button.addEventListener("click", () => choose(!document.documentElement.classList.contains("dark")));
  preference.addEventListener("change", () => choose(preference.matches));
  choose(preference.matches);
}

function start() {
  const markType = typeList(report.types);
  const firstLayout = report.types.findIndex((type) => type.details && type.details.layout);
  let current = null;

  function showType(index) {
    if (index === current) return;
    current = index;
    markType(index);
    byId("type").replaceChildren(report.types[index] ? typePane(report.types[index])
      : element("p.notice", {}, "There are no samples to show."));
    if (byId("type").getBoundingClientRect().top < 0) byId("type").scrollIntoView();
  }

  function route() {
    const fragment = location.hash.slice(1), asked = /^type-(\d+)$/.exec(fragment);
    const tab = asked ? "Types" : TABS.find((name) => name === fragment) || "Owners";
    for (const view of byId("views").children) view.hidden = view.id !== `${tab}-view`;
    for (const link of byId("tabs").children) link.setAttribute("aria-current", link.textContent === tab);
    if (asked && report.types[asked[1]]) showType(Number(asked[1]));
    else if (current === null) showType(Math.max(firstLayout, 0));
  }

  drawSummary(report.summary);
  drawTabs();
  setUpTheme();
  addEventListener("hashchange", route);
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === byId("search") || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    if (byId("Types-view").hidden) location.hash = "Types";
    route();
    byId("search").select();
    byId("search").focus();
  });
  byId("page").hidden = false;
  route();
}

start();
