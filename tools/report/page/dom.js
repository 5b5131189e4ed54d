// Builds elements and formats numbers. Text only ever becomes text nodes, so names stay names.
'use strict';

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  for (const child of children.flat(Infinity)) {
    if (child || child === 0) element.append(child);
  }
  return element;
}

/** An element. Children may be nested in arrays; null, false and '' are left out. */
function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
}

const NUMBERS = new Intl.NumberFormat('en-US', {maximumFractionDigits: 0});
const ROUNDED = new Intl.NumberFormat('en-US', {maximumSignificantDigits: 3});

const formatCount = (count) => NUMBERS.format(count);
const formatRounded = (value) => value >= 100 ? formatCount(value) : ROUNDED.format(value);
const formatRate = (rate) => rate.toFixed(rate < 10 ? 2 : 1);
const formatPercent = (part, whole) => `${(whole ? 100 * part / whole : 0).toFixed(1)}%`;
const formatMany = (count, noun) => `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;

function formatBytes(bytes) {
  const units = ['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB', 'EiB'];
  const power = Math.floor(Math.log2(Math.max(bytes, 1)) / 10);
  return `${formatRounded(bytes / 1024 ** power)} ${units[power]}`;
}

const sumOf = (items, value) => items.reduce((sum, item) => sum + value(item), 0);
const maxOf = (items, value) => items.reduce((max, item) => Math.max(max, value(item)), -Infinity);
const minOf = (items, value) => -maxOf(items, (item) => -value(item));

function section(id, title, lead, ...children) {
  return html('section', {id}, html('h2', {}, title), html('p', {class: 'lead'}, lead), children);
}

/** `entries` are [class, label] pairs; the class gives the swatch its colour. */
function legend(entries) {
  const item = ([kind, label]) => html('span', {}, html('i', {class: kind}), label);
  return html('div', {class: 'legend'}, entries.map(item));
}

/** A bar `whole` long, filled from the left by [class, amount] pairs. */
function bar(parts, whole) {
  const part = ([kind, amount]) =>
      html('i', {class: kind, style: `width: ${formatPercent(Math.min(amount, whole), whole)}`});
  return html('span', {class: 'bar'}, parts.map(part));
}

const tooltip = html('div', {id: 'tooltip', role: 'tooltip', hidden: ''});

/** `describe(event)` gives null, or a title and [label, value] rows to show by the pointer. */
function showOnHover(element, describe) {
  element.addEventListener('pointerleave', () => tooltip.hidden = true);
  element.addEventListener('pointermove', (event) => {
    const details = describe(event);
    tooltip.hidden = !details;
    if (!details) return;
    const row = ([label, value]) => value && [html('dt', {}, label), html('dd', {}, value)];
    tooltip.replaceChildren(html('b', {}, details.title), html('dl', {}, details.rows.map(row)));
    const place = (pointer, size, room) =>
        `${Math.max(0, pointer + size + 32 < room ? pointer + 14 : pointer - size - 14)}px`;
    tooltip.style.left = place(event.clientX, tooltip.offsetWidth, innerWidth);
    tooltip.style.top = place(event.clientY, tooltip.offsetHeight, innerHeight);
  });
}
