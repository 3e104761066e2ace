// SPDX-License-Identifier: GPL-2.0-or-later
// Run in the page: what falls short of WCAG AA's contrast, and how many things were looked at.
const channels = (colour) => colour.match(/[\d.]+/g).map(Number);
const luminance = (colour) => channels(colour).slice(0, 3).map((part) => part / 255)
  .map((part) => (part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4))
  .reduce((sum, part, index) => sum + part * [0.2126, 0.7152, 0.0722][index], 0);

function behind(node) {
  const colour = getComputedStyle(node).backgroundColor;
  return channels(colour)[3] === 0 ? behind(node.parentElement) : colour;
}

const faults = [];
let checked = 0;

function check(what, node, colour, background, least) {
  const [dark, light] = [colour, background].map(luminance).sort((a, b) => a - b);
  checked++;
  if ((light + 0.05) / (dark + 0.05) < least) faults.push(`${what}: ${node.outerHTML.slice(0, 80)}`);
}

for (const node of document.querySelectorAll("#page *")) {
  if (!node.checkVisibility()) continue;
  const style = getComputedStyle(node);
  if (node.matches(".piece") || [...node.childNodes].some((child) => child.nodeType === Node.TEXT_NODE)) {
    check("text", node, style.color, behind(node), 4.5);
  }
  if (node.matches(".bar > :not(.outcome3)")) check("bar", node, behind(node), behind(node.parentElement), 3);
  if (node.matches(".tools > *, .switches > *, a.piece")) {
    check("edge", node, style.borderTopColor, behind(node.parentElement), 3);
  }
  if (node.matches("a, button, input, select, summary, [tabindex]")) {
    node.focus({ preventScroll: true });
    if (style.outlineStyle !== "solid" || parseFloat(style.outlineWidth) < 2) faults.push(`no ring: ${node}`);
    check("ring", node, style.outlineColor, behind(node.matches(".entry") ? node : node.parentElement), 3);
  }
}
return { faults, checked, heats: [...document.querySelectorAll(".legend .piece:not(.hole, .written, .heat0)")]
  .map((node) => luminance(behind(node))), paper: luminance(behind(document.body)) };
