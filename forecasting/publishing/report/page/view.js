// One view, of the total, a level's total or a series: its chart, and what lies behind it.

const MIN_CHARTED = 24;

// Its lines by kind. An ended series' history was moved along to be packed, and is moved back.
function openView(data, index) {
  const all = (kind) => data.read(index, kind), one = (kind) => all(kind)[0];
  const [shift] = one("shift").y, moved = (line) => line && { ...line, start: line.start - shift };
  const history = moved(one("history")), estimated = moved(one("estimated")), forecast = one("forecast");
  const steps = data.periods.slice(data.cutoff);
  const to = forecast ? data.periods.length - 1 : history ? history.start + history.y.findLastIndex(known) : data.cutoff;
  const anchor = forecast ? data.cutoff : to;
  const earliest = history ? history.start + history.y.findIndex(known) : data.cutoff;
  const recent = Math.max(anchor - Math.max(3 * steps.length, 3 * data.words.season, MIN_CHARTED), earliest);
  const older = element("input", { type: "checkbox", onchange: layOut });
  const axis = { periods: data.periods, from: () => (older.checked ? earliest : recent), to, anchor, season: data.words.season };
  return { data, index, all, one, history, estimated, forecast, steps, axis, older: recent > earliest && older };
}

const folded = (id, title, ...content) => element("details", { id }, element("summary", {}, title), content.flat());
const amounts = (title, line, written = amount) => line && { title, cells: line.y.map(written) };

function outlookInWords({ data, index, one }) {
  const [figure, low, high, before, growth] = one("outlook")?.y ?? [], [miss, naive] = one("error")?.y ?? [];
  if (index === data.top || !known(figure)) return null;
  return element("p", { id: "outlook" },
    `${data.words.figure}: `, element("b", {}, amount(figure)), `, likely ${range(low, high)}. `,
    known(growth) && `That is ${percent(growth, "+")} on ${amount(before)} in ${data.words.before}. `,
    known(miss) && `Tested on past data, it missed by ${percent(miss)} in a usual ${data.words.unit}`,
    known(miss) && (known(naive) ? `, against ${percent(naive)} for repeating the last season.` : "."));
}

function mainChart({ data, index, all, one, history, estimated, forecast, axis }) {
  const traces = [], add = (name, style, line, more) => line && traces.push({ name, style, ...line, ...more });
  const filled = history?.y.map((value, at) => value + (estimated?.y[at] ?? 0));
  add("Actual", "actual", history);
  if (estimated?.y.some(Boolean)) {
    add("With missing actuals estimated", "estimate", history, { y: filled?.map((value, at) => (estimated.y[at] ? value : NaN)) });
  }
  if (forecast) {
    add("Forecast", "forecast", forecast);
    if (known(filled?.at(-1))) add("", "bridge", { start: data.cutoff - 1, y: [filled.at(-1), forecast.y[0]] });
    add("Before overrides", "model", overridden(one));
  }
  const earlier = all("earlier");
  for (const line of earlier) add("Published earlier", "earlier", line, { detail: `, from actuals up to ${line.label}` });
  for (const line of forecast ? all("backtest") : []) add("Test on past data", "backtest", line, { hidden: true });
  for (const level of forecast ? [80, 95] : []) add(`${level}% range`, `band${level}`, one(`lo_${level}`), { high: one(`hi_${level}`).y });
  return chart("chart", `Actuals and forecast of ${nameOf(data, index)}`, traces, axis);
}

function overridden(one) {
  const model = one("model_forecast"), forecast = one("forecast");
  return model?.y.some((value, at) => value !== forecast.y[at]) ? model : null;
}

function quartersAndYears({ all, forecast }) {
  const spans = all("span"), column = (title, written) => ({ title, cells: spans.map(({ y }) => written(y)) });
  return forecast && table("spans", [
    { title: "Year or quarter", words: true, cells: spans.map(({ label }) => label) },
    column("Actual so far", ([actual]) => amount(actual || NaN)),
    column("Estimate of missing actuals", (y) => amount(y[1] || NaN)),
    column("Expected in all", (y) => amount(y[2])),
    column("80% range", (y) => range(y[3], y[4])),
  ]);
}

function whyItChanged({ data, all }) {
  const steps = all("change"), isCause = (at) => at > 0 && at < steps.length - 1;
  const columns = steps.map(({ label, y }, at) => (isCause(at) ? y[0] && amounts(label, { y }, signed) : amounts(label, { y })));
  return steps.length > 0 && element("div", {}, element("h3", {}, "Why it changed"), note(data.words.shared), table("changes", columns.filter(Boolean)));
}

function theNumbers({ data, index, one, forecast, steps }) {
  if (!forecast) return null;
  const bounds = (level) => ({ title: `${level}% range`, cells: one(`lo_${level}`).y.map((low, at) => range(low, one(`hi_${level}`).y[at])) });
  const reasons = data.reasons[index];
  const numbers = table("numbers", [
    { title: "Period", words: true, cells: steps },
    amounts("Forecast", forecast), bounds(80), bounds(95), amounts("Before overrides", overridden(one)),
    reasons && { title: "Reason for the override", words: true, cells: reasons },
  ]);
  const title = `The forecast by ${data.words.unit}${reasons ? ", and its overrides" : ""}`;
  return Object.assign(folded("by-period", title, numbers), { open: Boolean(reasons) && index !== data.top });
}

function theParts({ all, forecast, steps }) {
  const parts = all("part").filter(({ y }) => y.some(Boolean));
  const columns = parts.map((part, at) => amounts(part.label, part, at ? signed : amount));
  return parts.length > 0 && folded("parts", "What the forecast is made of",
    table("", [{ title: "Period", words: true, cells: steps }, ...columns, amounts("Forecast", forecast)]),
    note("The base is the level and the trend. A driver's part is what it adds by differing from its usual value."));
}

function theDrivers({ all, axis }) {
  const charts = all("driver").map((line) => chart("", line.label, [{ ...line, name: line.label, style: "actual" }], { ...axis, height: 130 }));
  return charts.length > 0 && folded("driver-charts", "Drivers, past and planned", charts);
}

function againstActuals({ data, all, history }) {
  const earlier = all("earlier");
  const past = [...data.periods.keys()].filter((column) => column < data.cutoff && earlier.some((line) => known(valueAt(line, column))));
  const column = (title, line) => ({ title, cells: past.map((at) => amount(valueAt(line, at))) });
  return past.length > 0 && folded("earlier", "Earlier forecasts against what happened", table("", [
    { title: "Period", words: true, cells: past.map((at) => data.periods[at]) },
    column("Actual", history),
    ...earlier.map((line) => column(`Forecast from actuals up to ${line.label}`, line)),
  ]));
}

function trendAndSeason({ one, history, axis }) {
  const trend = one("trend"), season = one("season");
  if (!trend || !history) return null;
  const past = { ...axis, to: Math.min(axis.to, trend.start + trend.y.length - 1), height: 200 };
  const rest = season?.y.map((effect, at) => valueAt(history, trend.start + at) - trend.y[at] - effect);
  return folded("trend", "Trend and season of the history",
    chart("", "Trend", [{ ...trend, name: "Trend", style: "forecast" }, { ...history, name: "Actual", style: "actual" }], past),
    season && chart("", "Season", [{ ...season, name: "Season's effect", style: "forecast" }, { ...season, y: rest, name: "Unexplained", style: "earlier" }], past));
}

const levelsBelow = (data, index) => viewsBelow(data, index).map(([keys, views]) => listOfViews(data, `By ${keys.join(" and ")}`, views));

function viewBody(data, index) {
  const view = openView(data, index), notes = data.notes[index], model = data.models[index];
  return [
    outlookInWords(view),
    notes && element("ul", { id: "notes" }, notes.map((text) => element("li", {}, text))),
    mainChart(view),
    view.older && element("label", { id: "older", className: "note" }, view.older, " Show older history"),
    ...[quartersAndYears, whyItChanged, theNumbers, theParts, theDrivers, againstActuals, trendAndSeason].map((part) => part(view)),
    model && folded("model", "For analysts", note(`Forecast by ${model}.`)),
    ...levelsBelow(data, index),
  ].filter(Boolean);
}
