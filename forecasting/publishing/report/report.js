// Users' text reaches the page only through textContent. Plotly never sees it: it reads markup.
"use strict";

const INK = "#26323f", BLUE = "#1668b8", AMBER = "#d9822b", GREEN = "#3d9970", GREY = "#97a3b0";
const MATCHES_SHOWN = 200;
const DATE_FORMATS = { hourly: "%e %b %Y %H:%M", monthly: "%b %Y", quarterly: "%Y Q%q", yearly: "%Y" };

const byId = (id) => document.getElementById(id);
const summary = JSON.parse(byId("summary").textContent);
const percent = (share) => `${(100 * share).toFixed(1)}%`;
const amount = (value) =>
  value.toLocaleString("en-US", Math.abs(value) >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 });

function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function draw(id, traces, layout = {}) {
  const frequency = summary.total.frequency;
  const hoverformat = frequency === "undated" ? "d" : (DATE_FORMATS[frequency] ?? "%a %e %b %Y");
  const defaults = {
    margin: { l: 10, r: 10, t: 30, b: 10 },
    font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: "#5a6775" },
    legend: { orientation: "h", x: 0, y: 1.02, yanchor: "bottom", traceorder: "normal" },
    showlegend: true,
    hovermode: "x unified",
    xaxis: { showgrid: false, automargin: true, linecolor: GREY, ticks: "outside", hoverformat },
    yaxis: { gridcolor: "#edf0f3", zerolinecolor: "#dfe4ea", automargin: true, separatethousands: true },
  };
  Plotly.react(id, traces, { ...defaults, ...layout }, { displayModeBar: false, responsive: true });
}

function line(name, { x, y }, color, style = {}, extra = {}) {
  const known = (value) => Number.isFinite(value);
  // A value between two gaps has no line to lie on.
  const alone = y.map((value, at) => (known(value) && !known(y[at - 1]) && !known(y[at + 1]) ? 6 : 0));
  return {
    name, x, y,
    mode: "lines+markers",
    line: { color, width: 2, ...style },
    marker: { color, size: alone, opacity: 1, line: { width: 0 } },
    text: y.map((value) => (known(value) ? amount(value) : "")),
    hovertemplate: "%{text}",
    ...extra,
  };
}

function forecastTraces(history, x, ahead) {
  const traces = [];
  for (const [level, opacity] of ahead.lo_80 ? [[95, 0.1], [80, 0.18]] : []) {
    const low = ahead[`lo_${level}`], high = ahead[`hi_${level}`];
    const color = `rgba(22, 104, 184, ${opacity})`, name = `${level}% interval`;
    const band = { mode: "lines", line: { width: 0, color }, legendgroup: name, legendrank: level };
    const hover = { text: low.map((value, at) => `${amount(value)} to ${amount(high[at])}`), hovertemplate: "%{text}" };
    if (x.length === 1) {
      traces.push({ ...band, name, x: [x[0], x[0]], y: [low[0], high[0]], line: { width: 14, color } });
    } else {
      traces.push({ ...band, x, y: low, showlegend: false, hoverinfo: "skip" });
      traces.push({ ...band, ...hover, name, x, y: high, fill: "tonexty", fillcolor: color });
    }
  }
  traces.push(line("Actual", history, INK, {}, { legendrank: 1 }));
  if (ahead.forecast) {
    const bridge = { x: [history.x.at(-1), x[0]], y: [history.y.at(-1), ahead.forecast[0]] };
    traces.push(line("", bridge, BLUE, { width: 1 }, { showlegend: false, hoverinfo: "skip", hovertemplate: "" }));
    traces.push(line("Forecast", { x, y: ahead.forecast }, BLUE, { width: 2.5 }, { legendrank: 2 }));
  }
  return traces;
}

function drawSummary() {
  const total = summary.total;
  const traces = forecastTraces({ x: total.past, y: total.history }, total.future, total);
  if (total.before.length) {
    traces.push(line("Last publication", { x: total.future, y: total.before }, AMBER, { dash: "4px,2px" }));
  }
  if (byId("total-chart")) draw("total-chart", traces);
  if (!summary.steps.length) return;
  const others = ["#8e6bbf", GREEN, "#c2607a", "#4fb3c9", "#a39148", GREY];
  const curves = summary.steps.map((curve, rank) => {
    const strong = { blend: BLUE, "blend, without totals": INK, "as published": AMBER }[curve.name];
    const style = { color: strong ?? others[rank % others.length], width: strong ? 3 : 1.3 };
    return { ...curve, mode: curve.x.length > 1 ? "lines" : "markers", line: style, marker: { color: style.color } };
  });
  const steps = Math.max(...summary.steps.map((curve) => curve.x.at(-1)));
  draw("steps-chart", curves, {
    xaxis: { showgrid: false, automargin: true, dtick: Math.ceil(steps / 24) },
    yaxis: { tickformat: ".1~%", hoverformat: ".1%", rangemode: "tozero", gridcolor: "#edf0f3", automargin: true },
  });
}

// The layout is described in series.py.
async function unpack() {
  const packed = Uint8Array.from(atob(byId("packed").textContent), (letter) => letter.charCodeAt(0));
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  const split = bytes.indexOf(10);
  const data = JSON.parse(new TextDecoder().decode(bytes.subarray(0, split)));
  const planes = bytes.subarray(split + 1), count = planes.length / 4;
  const numbers = new Float32Array(count), joined = new Uint8Array(numbers.buffer);
  for (let plane = 0; plane < 4; plane++) {
    for (let at = 0; at < count; at++) joined[4 * at + plane] = planes[plane * count + at];
  }
  let offset = 0;
  for (const block of data.lines) {
    block.numbers = numbers.subarray(offset, (offset += block.length * data.names.length));
  }
  return data;
}

// One series' lines of a kind, without those that are empty.
function linesOf(data, index, kind) {
  return data.lines
    .filter((block) => block.kind === kind)
    .map(({ label, start, length, numbers }) => ({
      label,
      x: data.axis.slice(start, start + length),
      y: Array.from(numbers.subarray(index * length, (index + 1) * length)),
    }))
    .filter(({ y }) => y.some(Number.isFinite));
}

function describe(data, index) {
  const [wape, naive] = ["wape", "naive"].map((kind) => linesOf(data, index, kind)[0]?.y[0]);
  return [
    data.levels && `Level: ${data.levels[index]}.`,
    data.models[index] ? `Forecast by ${data.models[index]}.` : "This series has ended, and has no forecast.",
    wape !== undefined && `Error in the backtest: ${percent(wape)}, against ${percent(naive)} for repeating the last season.`,
  ].filter(Boolean).join(" ");
}

function fillTable(data, ahead) {
  const titles = { forecast: "Forecast", model_forecast: "Model's forecast", lo_80: "Low 80%", hi_80: "High 80%", lo_95: "Low 95%", hi_95: "High 95%" };
  const kinds = Object.keys(titles).filter((kind) => ahead[kind]);
  const row = (tag, first, rest) => {
    const cells = document.createElement("tr");
    cells.append(element(tag, first), ...rest.map((text) => element(tag, text, "number")));
    return cells;
  };
  byId("series-table").replaceChildren(
    row("th", "Period", kinds.map((kind) => titles[kind])),
    ...data.periods.map((period, at) => row("td", period, kinds.map((kind) => amount(ahead[kind][at])))),
  );
}

function drawParts(data, index, history) {
  const [trend] = linesOf(data, index, "trend"), [season] = linesOf(data, index, "season");
  byId("parts").hidden = !trend;
  if (!trend || !byId("parts").open) return;
  const traces = [line("Actual", history, GREY, { width: 1.3 }), line("Trend", trend, INK)];
  if (data.seasons[index]) {
    const multiplies = data.seasons[index] === "multiplicative";
    const usual = trend.y.map((level, at) => (multiplies ? level * season.y[at] : level + season.y[at]));
    const x = history.x, below = { yaxis: "y2" };
    traces.push(line("Season's effect", { x, y: usual.map((value, at) => value - trend.y[at]) }, GREEN, { width: 1.5 }, below));
    traces.push(line("Unexplained", { x, y: history.y.map((value, at) => value - usual[at]) }, AMBER, { width: 1 }, below));
  }
  const pane = (domain) => ({ domain, gridcolor: "#edf0f3", zerolinecolor: "#dfe4ea", automargin: true });
  const panes = { yaxis: pane([0.45, 1]), yaxis2: pane([0, 0.38]), xaxis: { anchor: "y2", showgrid: false, automargin: true } };
  draw("parts-chart", traces, data.seasons[index] ? panes : {});
}

function since(from, trace) {
  const skipped = trace.x.filter((period) => period < from).length;
  const [x, y, text, size] = [trace.x, trace.y, trace.text, trace.marker?.size].map((all) => all?.slice(skipped));
  return { ...trace, x, y, text, marker: { ...trace.marker, size } };
}

function showSeries(data, index) {
  const [history = { x: [], y: [] }] = linesOf(data, index, "history");
  const kinds = ["forecast", "model_forecast", "lo_80", "hi_80", "lo_95", "hi_95"];
  const ahead = Object.fromEntries(kinds.map((kind) => [kind, linesOf(data, index, kind)[0]?.y]));
  if (ahead.model_forecast?.every((value, at) => value === ahead.forecast[at])) delete ahead.model_forecast;
  const x = data.axis.slice(data.cutoff);
  const traces = forecastTraces(history, x, ahead);
  if (ahead.model_forecast) {
    traces.push(line("Before overrides", { x, y: ahead.model_forecast }, BLUE, { width: 1.3, dash: "dash" }));
  }
  const earlier = linesOf(data, index, "earlier");
  earlier.forEach((past, rank) => {
    const extra = { legendgroup: "earlier", showlegend: !rank, hovertemplate: `%{text}, from actuals up to ${past.label}` };
    traces.push(line("Published earlier", past, AMBER, { width: 1.5, dash: "4px,2px" }, extra));
  });
  linesOf(data, index, "backtest").forEach((past, rank) => {
    const extra = { legendgroup: "backtest", showlegend: !rank, visible: earlier.length ? "legendonly" : true };
    traces.push(line("Backtest", past, GREEN, { width: 1.3 }, extra));
  });
  byId("series-name").textContent = data.names[index];
  byId("series-about").textContent = describe(data, index);
  const recent = data.cutoff - summary.total.past.length;
  byId("whole").hidden = recent <= 0;
  const from = recent > 0 && !byId("whole").firstChild.checked ? data.axis[recent] : data.axis[0];
  draw("series-chart", traces.map((trace) => since(from, trace)));
  fillTable(data, ahead);
  drawParts(data, index, history);
}

async function explore() {
  const data = await unpack();
  const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
  const names = data.names.map(plain);
  let chosen = 0;

  function choose(index) {
    chosen = index;
    for (const button of byId("matches").children) button.ariaCurrent = String(Number(button.value) === index);
    showSeries(data, index);
  }

  function search() {
    const typed = plain(byId("search").value).trim(), words = typed.split(/\s+/);
    const found = [...names.keys()].filter((index) => words.every((word) => names[index].includes(word)));
    found.sort((a, b) => (names[b] === typed) - (names[a] === typed));
    const cut = found.length > MATCHES_SHOWN ? `; the first ${MATCHES_SHOWN} are listed` : "";
    byId("match-count").textContent = found.length
      ? `${amount(found.length)} series, largest first${cut}`
      : "No series in this report matches.";
    byId("matches").replaceChildren(
      ...found.slice(0, MATCHES_SHOWN).map((index) =>
        Object.assign(element("button", data.names[index]), { value: index, onclick: () => choose(index) })),
    );
    if (found.length) choose(found[0]);
  }

  byId("search").addEventListener("input", search);
  byId("parts").addEventListener("toggle", () => choose(chosen));
  byId("whole").addEventListener("change", () => choose(chosen));
  for (const link of document.querySelectorAll("a[data-row]")) {
    link.addEventListener("click", () => choose(data.rows.indexOf(Number(link.dataset.row))));
  }
  search();
}

drawSummary();
explore();
