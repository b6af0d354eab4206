// A line chart over numbered periods. Pointing, touching or the arrow keys read one period out.
// A trace is { name, style, start, y }. With `high` it is a band. `detail` is read out after its name.

const CHART_MARGIN = { top: 8, right: 8, bottom: 24 }, LETTER_WIDTH = 8;
const valueAt = (trace, column, side = "y") => trace?.[side][column - trace.start];

function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

function valueTicks(values) {
  const least = values.reduce((a, b) => Math.min(a, b), values[0] ?? 0), most = values.reduce((a, b) => Math.max(a, b), least);
  const rough = (most - least > 1e-9 * Math.abs(most) ? most - least : Math.abs(most) || 1) / 5;
  const step = [1, 2, 5, 10].map((each) => each * 10 ** Math.floor(Math.log10(rough))).find((each) => each >= rough) ?? rough;
  const first = Math.floor(least / step), count = Math.max(Math.ceil(most / step) - first, 1);
  return Array.from({ length: count + 1 }, (_, at) => (first + at) * step);
}

// Labels fall on the same periods of each season.
function periodStep(least, season) {
  let step = Math.max(Math.ceil(least), 1);
  while (season % step && step % season) step++;
  return step;
}

function traceShape(trace, columns, x, y) {
  const has = (column) => column >= columns[0] && known(valueAt(trace, column));
  const point = (column, side) => `${x(column).toFixed(1)},${y(valueAt(trace, column, side)).toFixed(1)}`;
  const drawn = columns.filter(has), group = shape("g", { class: trace.style, "data-name": trace.name });
  if (trace.high) {
    const outline = [...drawn.map((column) => point(column)), ...drawn.reverse().map((column) => point(column, "high"))];
    group.append(shape("polygon", { points: outline.join(" "), class: drawn.length === 1 ? "alone" : "" }));
    return group;
  }
  group.append(shape("path", { d: drawn.map((column) => (has(column - 1) ? "L" : "M") + point(column)).join("") }));
  // A value between two gaps has no line to lie on.
  const dots = drawn.filter((column) => trace.style === "estimate" || !(has(column - 1) || has(column + 1)));
  group.append(...dots.map((column) => shape("circle", { cx: x(column), cy: y(valueAt(trace, column)), r: 3 })));
  return group;
}

function legend(traces, hidden, redraw) {
  const named = new Map(traces.filter((trace) => trace.name).map((trace) => [trace.name, trace]));
  return element("div", { className: "legend" }, [...named].map(([name, trace]) => {
    const onchange = () => (hidden.delete(name) || hidden.add(name), redraw());
    const mark = trace.high ? shape("polygon", { points: "0,0 26,0 26,12 0,12" })
      : trace.style === "estimate" ? shape("circle", { cx: 13, cy: 6, r: 3 }) : shape("path", { d: "M0,6H26" });
    const sample = shape("svg", { width: 26, height: 12, class: trace.style, "aria-hidden": true }, mark);
    return element("label", {}, element("input", { type: "checkbox", checked: !hidden.has(name), onchange }), sample, name);
  }));
}

// `from` gives the first period. `anchor` is one that gets a label.
function chart(id, title, traces, { periods, from, to, anchor = 0, season = 1, height = 280 }) {
  const hidden = new Set(traces.filter((trace) => trace.hidden).map((trace) => trace.name));
  const picture = shape("svg", { role: "img", tabindex: 0, "aria-label": `${title}. The arrow keys read out each period.` });
  const readout = element("div", { className: "readout", role: "status" });
  const cursor = shape("line", { class: "cursor", y1: CHART_MARGIN.top, y2: height - CHART_MARGIN.bottom });
  const frame = element("div", { id, className: "chart" }, legend(traces, hidden, draw), picture, readout);
  const visible = () => traces.filter((trace) => !hidden.has(trace.name));
  let x, columnAt, width, chosen = anchor;

  function draw() {
    if (!(width = frame.clientWidth)) return;
    const first = from(), columns = Array.from({ length: to - first + 1 }, (_, at) => first + at);
    const sides = (trace) => (trace.high ? ["y", "high"] : ["y"]).flatMap((side) => columns.map((column) => valueAt(trace, column, side)));
    const ticks = valueTicks(visible().flatMap(sides).filter(known));
    const labels = ticks.map(format({ notation: Math.max(...ticks.map(Math.abs)) >= 1e6 ? "compact" : "standard", maximumSignificantDigits: 6 }));
    const left = LETTER_WIDTH * Math.max(...labels.map((label) => label.length)) + 10, floor = height - CHART_MARGIN.bottom;
    const pitch = (width - left - CHART_MARGIN.right) / columns.length;
    const y = (value) => floor - ((value - ticks[0]) / (ticks.at(-1) - ticks[0])) * (floor - CHART_MARGIN.top);
    x = (column) => left + (column - first + 0.5) * pitch;
    columnAt = (place) => first + Math.floor((place - left) / pitch);
    const room = LETTER_WIDTH * periods[to].length, step = periodStep((room + 24) / pitch, season);
    const labelled = columns.filter((column) => (column - anchor) % step === 0 && x(column) > room / 2 && x(column) < width - room / 2);
    picture.setAttribute("viewBox", `0 0 ${width} ${height}`);
    picture.replaceChildren(
      ...ticks.map((tick) => shape("line", { class: "grid", x1: left, x2: width, y1: y(tick), y2: y(tick) })),
      ...ticks.map((tick, at) => shape("text", { x: left - 6, y: y(tick) + 4, "text-anchor": "end" }, labels[at])),
      ...labelled.map((column) => shape("line", { class: "grid", x1: x(column), x2: x(column), y1: CHART_MARGIN.top, y2: floor + 5 })),
      ...labelled.map((column) => shape("text", { x: x(column), y: height - 5, "text-anchor": "middle" }, periods[column])),
      ...visible().map((trace) => traceShape(trace, columns, x, y)).reverse(),
    );
  }

  function read(column) {
    chosen = Math.min(Math.max(column, from()), to);
    const said = visible().filter((trace) => trace.name && known(valueAt(trace, chosen))).map((trace) => {
      const value = valueAt(trace, chosen);
      return `${trace.name}${trace.detail ?? ""}: ${trace.high ? range(value, valueAt(trace, chosen, "high")) : amount(value)}`;
    });
    readout.replaceChildren(element("b", {}, periods[chosen]), ...said.map((text) => element("div", {}, text)));
    readout.style.top = `${frame.firstChild.offsetHeight + CHART_MARGIN.top}px`;
    const beside = x(chosen) > width / 2 ? x(chosen) - readout.offsetWidth - 12 : x(chosen) + 12;
    readout.style.left = `${Math.max(Math.min(beside, width - readout.offsetWidth), 0)}px`;
    for (const end of ["x1", "x2"]) cursor.setAttribute(end, x(chosen));
    picture.append(cursor);
  }

  const clear = () => (readout.replaceChildren(), cursor.remove());
  picture.onpointermove = picture.onpointerdown = (event) => read(columnAt(event.clientX - picture.getBoundingClientRect().left));
  picture.onpointerleave = (event) => event.pointerType === "mouse" && clear();
  picture.onpointercancel = picture.onblur = clear;
  picture.onkeydown = (event) => {
    const move = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity }[event.key];
    if (event.key === "Escape") clear();
    if (!move || event.altKey) return;
    event.preventDefault();
    read(cursor.isConnected || !known(move) ? chosen + move : chosen);
  };
  return Object.assign(frame, { draw });
}
