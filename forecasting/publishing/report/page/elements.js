// Numbers and tables. Users' text reaches the page only as text nodes and attribute values.
"use strict";

const byId = (id) => document.getElementById(id);
const known = Number.isFinite;
const format = (options) => new Intl.NumberFormat("en-US", { signDisplay: "negative", ...options }).format;
const whole = format({ maximumFractionDigits: 0 }), threeDigits = format({ maximumSignificantDigits: 3 });
const amount = (value) => (known(value) ? (Math.abs(value) >= 100 ? whole : threeDigits)(value) : "");
const signed = (value) => (value > 0 ? "+" : "") + amount(value);
const percent = (value, sign = "") => (known(value) ? `${value >= 0 ? sign : ""}${value.toFixed(1)}%` : "");
const range = (low, high) => (known(low) ? `${amount(low)} to ${amount(high)}` : "");

// Children that are false, null or undefined are left out.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.flat().filter(Boolean));
  return made;
}

const note = (text) => element("p", { className: "note" }, text);

// A column is { title, cells, words }, and holds numbers unless `words`. An empty one is left out.
function table(id, columns) {
  const shown = columns.filter((column) => column?.cells.some(Boolean));
  if (!shown.length) return null;
  const cell = (tag, { title, words }, content) => {
    const made = element(tag, { className: words ? "" : "number" }, content);
    if (!words) made.dataset.label = title;
    return made;
  };
  const head = element("tr", {}, shown.map((column) => cell("th", column, column.title)));
  const rows = shown[0].cells.map((_, at) => element("tr", {}, shown.map((column) => cell("td", column, column.cells[at]))));
  return element("div", { id, className: "fitted" }, element("table", {}, element("thead", {}, head), element("tbody", {}, rows)));
}

// A table that is too wide has each of its rows wrapped, with the titles repeated.
function fitTables() {
  const frames = [...document.querySelectorAll(".fitted")];
  for (const frame of frames) frame.classList.remove("stacked");
  for (const frame of frames.filter((each) => each.scrollWidth > each.clientWidth)) frame.classList.add("stacked");
}
