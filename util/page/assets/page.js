// SPDX-License-Identifier: GPL-2.0-or-later
// The summary, the tabs and the switches, and the way from an address to what it names.
/* global report, narrow, lists, byId, element, shareBar, drawText, paragraphs, showWholeNames */
/* global currentAddress, link, viewTable, listView, diffLinks */

const OUTCOMES = [
  ["typed", ["typed"]], ["stack", ["stack_operation", "stack_canary"]], ["no access", ["no_access"]],
  ["interrupts off", ["interrupts_off"]], ["unknown", ["unknown"]], ["idle", ["idle"]]];
const SAVE_SCROLL_MS = 150;

function outcomeBar(outcomes) {
  const parts = OUTCOMES.map(([name, keys], index) =>
    [`outcome${index}`, keys.reduce((sum, key) => sum + outcomes[key], 0), name]);
  return element("div.outcomes", {}, shareBar(...parts), element("p.legend", {},
    parts.filter(([, share]) => share).map(([kind, share, name]) =>
      element("span", {}, shareBar([kind, 100]), `${name} ${share < 0.05 ? "<0.1" : share.toFixed(1)}%`))));
}

function recordingDetails(summary) {
  const facts = summary.inputs.flatMap(Object.entries).filter(([, value]) => value);
  facts.push(["written by", `datatype-prof ${report.version}`]);
  return element("details", {}, element("summary", {}, "About the recording"),
    element("dl", {}, facts.flatMap(([name, value]) =>
      [element("dt", {}, name), element("dd", {}, value)])),
    paragraphs(summary.cures));
}

// Whoever passes the page on should know.
function sourceNotice() {
  const patched = lists.type.entries.filter((type) => type.details && type.details.patch);
  return patched.length ? element("p", { id: "source" }, "This page has source text, in its patch for ",
    patched.map((type, index) =>
      [index ? ", " : "", link({ ...type.address, section: "patch" }, drawText(type.name))]), ".") : null;
}

function reportSummary(summary) {
  // The line of outcomes, which has no style, is drawn as the bar.
  const [first, ...notes] = summary.head.filter((line) => line.style);
  if (summary.metric !== "percent") notes.push(`shares and heat are of ${summary.metric}`);
  return [paragraphs([first]), outcomeBar(summary.outcomes), paragraphs(notes), sourceNotice(),
    recordingDetails(summary)];
}

// Each has a `title`, and either the `kind` of its list or a `table`.
function makeTabs() {
  if (report.diff) {
    const table = { ...report.diff.table, head: [], foot: [] }, [kind] = Object.keys(lists);
    const how = diffLinks(table, lists[kind].entries);
    return [{ title: "Changes", kind }, { title: "Table", table, how }];
  }
  const [members, ...tables] = Object.entries(report.tables).map(([title, table]) => ({ title, table }));
  return [
    { title: "Owners", kind: "owner" }, { title: "Types", kind: "type" }, members,
    { title: "Functions", kind: "function" }, ...tables].filter(Boolean);
}

const tabs = makeTabs();
const subject = report.diff ? "diff"
  : report.summary.inputs.map((input) => input.file.split("/").pop()).join(", ");

function showTab(tab) {
  if (!tab.view) {
    tab.view = tab.kind ? listView(tab.kind, tab.title, lists[tab.kind])
      : { node: element("div.pane", {}, viewTable(tab.table, tab.title, tab.how)) };
    byId("view").append(tab.view.node);
  }
  for (const other of tabs) {
    other.link.setAttribute("aria-current", other === tab);
    if (other.view) other.view.node.hidden = other !== tab;
  }
}

// Bring the chosen entry and its pane into sight, and the focus there if it has nowhere to be.
function reveal(pane, part, isArrival) {
  const heading = pane.node.querySelector("h2"), active = document.activeElement;
  const isLost = active === document.body || !active.checkVisibility() || !byId("view").contains(active);
  if (narrow.matches) {
    if (!part && !pane.node.contains(active)) pane.link.scrollIntoView({ block: "start" });
  } else {
    const list = pane.link.closest("ol");
    const [item, box] = [pane.link, list].map((node) => node.getBoundingClientRect());
    const below = item.bottom - Math.min(box.bottom, innerHeight);
    if (item.top < box.top) list.scrollTop += item.top - box.top;
    else if (below > 0) list.scrollTop += below;
    // Under the summary, the end of the list is out of the window.
    scrollBy(0, Math.max(0, pane.link.getBoundingClientRect().bottom - innerHeight));
    if (!pane.node.contains(active) && heading.getBoundingClientRect().top < 0) {
      heading.scrollIntoView({ block: "start" });
    }
  }
  if (part) {
    part.scrollIntoView({ block: part === active ? "nearest" : "start" });
    part.focus({ preventScroll: true });
  } else if (isLost && !isArrival) {
    heading.focus({ preventScroll: true });
  }
}

function route(isArrival) {
  const address = currentAddress(), saved = history.state;
  const named = tabs.find(({ kind }) => kind && address.has(kind));
  const tab = named || tabs.find(({ title }) => title.toLowerCase() === address.get("view")) || tabs[0];
  const label = named ? address.get(named.kind) : null, member = address.get("member");
  showTab(tab);
  const pane = tab.kind && tab.view.show(label), isFound = named && pane && pane.label === label;
  const row = pane && pane.selectMember ? pane.selectMember(isFound ? member : null) : null;
  const part = row || isFound && [...pane.node.querySelectorAll("[data-section] > h3")]
    .find((heading) => heading.parentNode.dataset.section === address.get("section"));
  const missing = named && !isFound ? `${named.kind} called ${label}`
    : isFound && member && !row && `row for the member ${member} of ${label}`;
  byId("astray").textContent = missing ? `This page has no ${missing}.` : "";
  document.title = `${isFound ? [label, member].filter(Boolean).join(".") : tab.title} - ${subject}`;
  if (isFound) reveal(pane, part, isArrival);
  if (saved && saved.width === innerWidth) scrollTo(0, saved.top);
  const left = saved && paneLinks()[saved.link];
  if (left) left.focus({ preventScroll: true });
}

const paneLinks = () => [...document.querySelectorAll("main > :not([hidden]) a:not(.entry)")];

// Back, forward and reload return to the same height and link, though the page is drawn anew.
function setUpHistory() {
  const save = (fields) =>
    history.replaceState({ ...history.state, ...fields, top: scrollY, width: innerWidth }, "");
  let timer = null;
  history.scrollRestoration = "manual";
  addEventListener("scroll", () => {
    clearTimeout(timer);
    timer = setTimeout(save, SAVE_SCROLL_MS);
  });
  addEventListener("click", (event) => {
    const clicked = event.target.closest("a[href^='#']");
    if (!clicked) return;
    // A link to where one already is should go there too.
    if (clicked.href !== location.href) return save({ link: paneLinks().indexOf(clicked) });
    history.replaceState(null, "");
    route(false);
  });
  addEventListener("hashchange", () => route(false));
  narrow.addEventListener("change", () => route(true));
}

// Returns a function that sets it.
function setUpSwitch(id, apply) {
  const button = byId(id);
  const set = (isOn) => {
    button.setAttribute("aria-pressed", isOn);
    apply(isOn);
  };
  button.addEventListener("click", () => set(button.getAttribute("aria-pressed") !== "true"));
  return set;
}

function setUpSwitches() {
  const preference = matchMedia("(prefers-color-scheme: dark)");
  const setDark = setUpSwitch("theme", (isDark) => document.documentElement.classList.toggle("dark", isDark));
  preference.addEventListener("change", () => setDark(preference.matches));
  setDark(preference.matches);
  setUpSwitch("whole-names", showWholeNames);
  byId("whole-names").hidden = report.names.every(([short, whole]) => short === whole);
}

function searchOnSlash(event) {
  if (event.key !== "/" || event.target.type === "search" || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  const isOpen = (tab) => tab.kind && tab.view && !tab.view.node.hidden;
  if (!tabs.some(isOpen)) {
    location.hash = "view=types";
    route(false);
  }
  const { search } = tabs.find(isOpen).view;
  search.select();
  search.focus();
}

function start() {
  byId("subject").textContent = subject;
  byId("summary").append(element("div", {},
    report.diff ? paragraphs([...report.diff.table.head, ...report.diff.table.foot])
      : reportSummary(report.summary)));
  for (const tab of tabs) tab.link = link({ view: tab.title.toLowerCase() }, tab.title);
  byId("tabs").append(...tabs.map((tab) => tab.link));
  setUpSwitches();
  setUpHistory();
  addEventListener("keydown", searchOnSlash);
  byId("page").hidden = false;
  route(true);
}

start();
