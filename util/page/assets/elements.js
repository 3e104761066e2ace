// SPDX-License-Identifier: GPL-2.0-or-later
// Elements from data. Names only ever become text nodes or attribute values, never markup.
/* exported report, narrow, byId, element, count, plural, more, shareBar, section, chips */

const byId = (id) => document.getElementById(id);
const report = JSON.parse(byId("data").textContent);
// As in page.css: a list and its details no longer fit side by side.
const narrow = matchMedia("(max-width: 860px)");

// `selector` is a tag with classes: "td.number". Attributes and children that are null are left out.
function element(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split(".");
  const made = document.createElement(tag);
  for (const name of classes.filter(Boolean)) made.classList.add(name);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") made.addEventListener(name, value);
    else if (value !== null) made.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) {
    if (child !== null && child !== undefined) made.append(child);
  }
  return made;
}

const count = (number) => number.toLocaleString("en-US");
const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

function more(number, noun) {
  return number ? element("p.dim", {}, `and ${plural(number, `more ${noun}`)}`) : null;
}

// Each part is a class and a percentage of the bar.
function shareBar(...parts) {
  return element("span.bar", { "aria-hidden": "true" },
    parts.filter(([, share]) => share > 0).map(([kind, share]) =>
      element(`span.${kind}`, { style: `width: ${Math.min(share, 100)}%` })));
}

// A part of a pane, which has an address. Without content there is none.
function section(title, ...content) {
  if (!content.flat(Infinity).some(Boolean)) return null;
  return element("section", { "data-section": title.toLowerCase().replaceAll(" ", "-") },
    element("h3", { tabindex: -1 }, title), content);
}

const chips = (facts) =>
  element("p.facts", {}, facts.filter(Boolean).map((fact) => element("span", {}, fact)));
