// SPDX-License-Identifier: GPL-2.0-or-later
// Texts and cells, as document.h describes them, with their C++ names short or whole.
/* global report, element */
/* exported wholeText, shortText, drawText, styleOf, paragraphs, showWholeNames */

const SHORT = 0, WHOLE = 1;
let nameForm = SHORT;

const partsOf = (cell) => [cell.style ? cell.text : cell].flat();
const styleOf = (cell) => cell.style || "";
const spell = (cell, form) =>
  partsOf(cell).map((part) => (typeof part === "string" ? part : report.names[part][form])).join("");
const shortText = (cell) => spell(cell, SHORT);
const wholeText = (cell) => spell(cell, WHOLE);

// A long word may be broken after a scope, a template's name or a member's dot, but not after "std::".
const breakable = (text) => text.split(/(\S{32,})/).flatMap((run, place) => (place % 2
  ? run.split(/(?<=\w<|(?<!\bstd)::|[\w>]\.(?=\w{3}))/)
    .flatMap((piece, index) => (index ? [element("wbr", {}), piece] : piece)) : run));

function drawText(cell) {
  return partsOf(cell).map((part) => {
    if (typeof part === "string") return breakable(part);
    const name = report.names[part];
    return name[SHORT] === name[WHOLE] ? breakable(name[WHOLE])
      : element("span", { "data-name": part, title: name[WHOLE] }, breakable(name[nameForm]));
  });
}

const paragraphs = (lines) =>
  lines.map((line) => element(`p.line.${styleOf(line)}`, {}, drawText(line)));

function showWholeNames(shows) {
  nameForm = shows ? WHOLE : SHORT;
  for (const span of document.querySelectorAll("[data-name]")) {
    span.replaceChildren(...breakable(report.names[span.dataset.name][nameForm]));
  }
}
