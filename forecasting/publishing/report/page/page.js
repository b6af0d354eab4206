// The address decides which view is open, so each has a link and the Back button works.

const PRINTED_WIDTH = "700px";

function layOut() {
  fitTables();
  for (const each of document.querySelectorAll(".chart")) each.draw();
}

function show(data, hash) {
  const index = viewAt(data, hash), found = index !== null && index >= 0;
  const home = element("a", { href: "#?" }, data.top === null ? "All series" : "Total");
  const above = index === data.top ? [] : [home, ...(found ? viewsAbove(data, index) : []).map((view) => linkTo(data, view))];
  byId("above").replaceChildren(...above);
  const alone = data.keyNames.length ? null : data.words.value;
  byId("view-name").textContent = found ? (alone ?? nameOf(data, index)) : index === null ? "All series" : "This report does not hold that series";
  byId("view-body").replaceChildren(...(found ? viewBody(data, index) : index === null ? levelsBelow(data, null) : []));
  byId("search").value = "";
  byId("matches").replaceChildren();
  layOut();
}

function follow(data) {
  show(data, location.hash);
  byId("view").scrollIntoView();
  byId("view-name").focus({ preventScroll: true });
}

function showMatches(data) {
  const typed = byId("search").value.trim(), found = typed ? search(data, typed) : null;
  const matches = found?.length ? listOfViews(data, "Matches", found) : note("No series in this report matches.");
  byId("matches").replaceChildren(...(typed ? [matches] : []));
  fitTables();
}

function drawErrorByStep(frame) {
  const styles = ["forecast", "model", "backtest", "bridge", "actual"];
  const curves = JSON.parse(frame.dataset.curves).map((curve, at) => ({ ...curve, start: 0, style: curve.name === "as published" ? "earlier" : styles[at] }));
  const periods = Array.from({ length: Math.max(...curves.map(({ y }) => y.length)) }, (_, at) => String(at + 1));
  frame.append(chart("", "Error by periods ahead", curves, { periods, from: () => 0, to: periods.length - 1, height: 220 }));
}

// Paper cannot be unfolded or scrolled, and is laid out only after this event.
function prepareForPrint() {
  const closed = [...document.querySelectorAll("details:not([open])")];
  const set = (printing) => {
    for (const each of closed) each.open = printing;
    document.body.style.width = printing ? PRINTED_WIDTH : "";
    layOut();
  };
  set(true);
  addEventListener("afterprint", () => set(false), { once: true });
}

async function start() {
  if (byId("steps")) drawErrorByStep(byId("steps"));
  addEventListener("resize", layOut);
  addEventListener("toggle", layOut, true);
  addEventListener("beforeprint", prepareForPrint);
  const data = { ...(await unpack(byId("packed").textContent)), words: JSON.parse(byId("view").dataset.words) };
  const namesView = (hash) => hash.startsWith("#?");
  addEventListener("hashchange", () => (namesView(location.hash) ? follow(data) : location.hash || show(data, "")));
  // A link to the open view changes no address.
  addEventListener("click", ({ target }) => target.hash === location.hash && namesView(target.hash) && follow(data));
  byId("search").oninput = () => showMatches(data);
  // An onkeydown that returned false would swallow the key.
  byId("search").addEventListener("keydown", ({ key }) => key === "Enter" && byId("matches").querySelector("a")?.click());
  if (namesView(location.hash)) follow(data);
  else show(data, "");
}

start();
