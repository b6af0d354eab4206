// How views are named, linked and nested. A total has null for each key that it sums over.

const LISTED_AT_FIRST = 10, LISTED_MORE = 200;

const fixedKeys = (data, view) => data.keyNames.map((name, at) => [name, data.keys[view][at]]).filter(([, key]) => key !== null);
const nameOf = (data, view) => fixedKeys(data, view).map(([, key]) => key).join(" / ") || "Total";
const linkTo = (data, view) => element("a", { href: `#?${new URLSearchParams(fixedKeys(data, view))}` }, nameOf(data, view));
const contains = (outer, inner) => outer !== inner && outer.every((key, at) => key === null || key === inner[at]);

// The view that a link names: -1 if the report lacks it, and null for the list of all series.
function viewAt(data, hash) {
  const given = new URLSearchParams(hash.slice(2)), wanted = data.keyNames.map((name) => given.get(name));
  return hash.length > 2 ? data.keys.findIndex((keys) => keys.every((key, at) => key === wanted[at])) : data.top;
}

function viewsAbove(data, view) {
  const found = [...data.keys.keys()].filter((other) => other !== data.top && contains(data.keys[other], data.keys[view]));
  return found.sort((a, b) => fixedKeys(data, a).length - fixedKeys(data, b).length);
}

// The next levels down, each as [the keys that it adds, its views]. Crossed levels give several.
function viewsBelow(data, view) {
  const outer = data.keys[view] ?? data.keyNames.map(() => null), levels = new Map();
  data.keys.forEach((keys, other) => {
    const added = data.keyNames.filter((_, at) => outer[at] === null && keys[at] !== null), id = JSON.stringify(added);
    if (!added.length || !contains(outer, keys)) return;
    if (!levels.has(id)) levels.set(id, [added, []]);
    levels.get(id)[1].push(other);
  });
  const all = [...levels.values()];
  return all.filter(([added]) => !all.some(([fewer]) => fewer !== added && fewer.every((name) => added.includes(name))));
}

function listOfViews(data, title, views, count = LISTED_AT_FIRST) {
  const shown = views.slice(0, count), outlooks = shown.map((view) => data.read(view, "outlook")[0]?.y ?? []);
  const list = element("div", { className: "views" }, element("h3", {}, title), table("", [
    { title: "Series", words: true, cells: shown.map((view) => linkTo(data, view)) },
    { title: data.words.figure, cells: outlooks.map(([figure]) => amount(figure) || "ended") },
    { title: "80% range", cells: outlooks.map(([, low, high]) => range(low, high)) },
    { title: `Against ${data.words.before}`, cells: outlooks.map((outlook) => percent(outlook[4], "+")) },
  ]));
  const onclick = () => {
    const longer = listOfViews(data, title, views, count + LISTED_MORE);
    list.replaceWith(longer);
    fitTables();
    longer.querySelectorAll("a")[count].focus();
  };
  if (views.length > count) {
    list.append(element("p", { className: "note" }, `The largest ${amount(count)} of ${amount(views.length)}. `, element("button", { onclick }, "Show more")));
  }
  return list;
}

function search(data, typed) {
  const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase().trim();
  const names = (data.plainNames ??= data.keys.map((_, view) => plain(nameOf(data, view))));
  const wanted = plain(typed), words = wanted.split(/\s+/);
  const found = [...names.keys()].filter((view) => words.every((word) => names[view].includes(word)));
  return found.sort((a, b) => (names[b] === wanted) - (names[a] === wanted));
}
