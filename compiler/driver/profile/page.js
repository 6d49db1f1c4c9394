// page.js: fills the page in from the profile. Text only ever goes in as text, never as markup.

const byId = (id) => document.getElementById(id);
const profile = JSON.parse(byId("profile").textContent);
const timeline = new Timeline();
const state = { launch: null, core: null, file: 0, line: 0 };

const COLOURS = {
  "scalar code": "#6b7280",
  "issuing transfers": "#805ad5",
  inits: "#975a16",
  unpacker: "#2c9aa0",
  "matrix unit": "#2b6cb0",
  "vector unit": "#2f855a",
  packer: "#dd6b20",
  "waiting for the NoC or DRAM": "#f6c6c0",
  "waiting for another core": "#f3e3a6",
  "waiting for another thread": "#e7e9ee",
};
const STALLS = {
  reads: "waiting for the NoC or DRAM",
  writes: "waiting for the NoC or DRAM",
  semaphore: "waiting for another core",
};
const USUAL_WORK = ["issuing transfers", "unpacker", "matrix unit", "packer", "issuing transfers"];

function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function button(text, pressed, onclick) {
  return make("button", { ariaPressed: String(pressed), onclick }, text);
}

const sum = (items, value) => items.reduce((total, item, i) => total + value(item, i), 0);
const stalls = (spot) => profile.activities[spot.activity].stalls;
const spotText = (spot) => (stalls(spot) ? `waits for ${spot.name}` : (spot.call ?? spot.name));
const placeName = ([file, line]) => `${profile.files[file].name}:${line}`;
const isChosen = (thread) => thread.x === state.core?.x && thread.y === state.core?.y;
const threadEnd = (thread) => sum(thread.cycles, (cycles) => cycles);

function spansOf(thread) {
  const spans = [];
  for (let i = 0, start = 0; i < thread.spans.length; start += thread.spans[i], i += 3) {
    const [length, index, busy] = thread.spans.slice(i, i + 3);
    const spot = state.launch.spots[index];
    const { name } = profile.activities[spot.activity];
    const stalled = stalls(spot);
    spans.push({
      start,
      end: start + length,
      spot,
      busy,
      fill: busy < 0 ? Number(!stalled) : busy / 100,
      colour: COLOURS[stalled ? USUAL_WORK[thread.role] : name],
      rest: COLOURS[STALLS[name] ?? "waiting for another thread"],
      ink: stalled ? "#1d2430" : "white",
      text: busy < 0 ? spotText(spot) : "",
    });
  }
  return spans;
}

function zoneRows(thread) {
  const rows = [];
  for (const { name, start, end } of thread.zones) {
    let row = rows.find((row) => row.spans.at(-1).end <= start);
    if (!row) rows.push((row = { label: "  zones", height: 16, thread, spans: [] }));
    row.spans.push({ start, end, fill: 1, colour: "#1d2430", ink: "white", text: name });
  }
  return rows;
}

function showTimeline() {
  const { threads } = state.launch;
  const rowOf = (thread, label, height) => ({ label, height, thread, spans: spansOf(thread) });
  byId("core-heading").textContent = state.core ? `Core (${state.core.x}, ${state.core.y})` : "";
  timeline.show(
    byId("threads"),
    threads.filter(isChosen).flatMap((t) => [rowOf(t, profile.roles[t.role], 24), ...zoneRows(t)]),
  );
  const alike = threads.filter((thread) => thread.role === byId("role").selectedIndex);
  const height = alike.length > 16 ? 5 : 14;
  const label = (t, i) => (height > 10 || t.y !== alike[i - 1]?.y ? `(${t.x}, ${t.y})` : "");
  timeline.show(
    byId("cores"),
    alike.map((thread, i) => rowOf(thread, label(thread, i), height)),
  );
}

function showTip({ row, span }, event) {
  const tip = byId("tip");
  tip.hidden = !span;
  if (!span) return;
  const { x, y, role } = row.thread;
  const lines = [`core (${x}, ${y}), ${profile.roles[role]}`];
  lines.push(`${number(span.end - span.start)} cycles from ${number(span.start)}`);
  if (span.busy >= 0) lines.push(`several steps, ${span.busy}% busy; the longest:`);
  if (span.spot) lines.push(spotText(span.spot), span.spot.places.map(placeName).join(", "));
  else lines.push(`zone ${span.text}`);
  tip.textContent = lines.join("\n");
  tip.style.left = `${Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20)}px`;
  tip.style.top = `${Math.min(event.clientY + 14, innerHeight - tip.offsetHeight - 4)}px`;
}

function chooseCore(core) {
  state.core = core;
  showGrid();
  showTimeline();
}

// The choices are the threads, and then the kinds of work.
function busyCycles(thread, choice) {
  if (choice >= profile.roles.length) return thread.cycles[choice - profile.roles.length];
  if (thread.role !== choice) return 0;
  return sum(thread.cycles, (cycles, i) => (profile.activities[i].stalls ? 0 : cycles));
}

function coreCell(x, y) {
  const threads = state.launch.threads.filter((thread) => thread.x === x && thread.y === y);
  if (!threads.length) return make("button", { disabled: true, title: "not used" }, "\u00b7");
  const busy = sum(threads, (t) => busyCycles(t, byId("metric").selectedIndex));
  const share = busy / state.launch.cycles;
  const cell = button(number(100 * share), isChosen({ x, y }), () => chooseCore({ x, y }));
  cell.title = `core (${x}, ${y}): ${number(busy)} cycles`;
  cell.style.background = `hsl(211 60% ${92 - 62 * share}%)`;
  cell.style.color = share > 0.6 ? "white" : "#1d2430";
  return cell;
}

function showGrid() {
  const { width, height } = profile;
  byId("grid").style.gridTemplateColumns = `repeat(${width}, 1fr)`;
  byId("grid").replaceChildren(
    ...Array.from({ length: width * height }, (_, i) => coreCell(i % width, Math.floor(i / width))),
  );
}

function barRow(name, percent, detail) {
  const bar = make("div", { className: "bar" }, make("div", { style: `width: ${percent}%` }));
  return make(
    "tr",
    {},
    make("td", {}, name),
    make("td", {}, bar),
    make("td", { className: "number" }, `${number(percent)}%`),
    make("td", { className: "quiet" }, detail),
  );
}

function threadCell(spots, role) {
  const cores = state.launch.threads.filter((thread) => thread.role === role).length;
  const own = spots.filter((spot) => spot.role === role && spot.cycles >= cores / 2);
  const mean = (stalled) => sum(own, (s) => (stalls(s) === stalled ? s.cycles / cores : 0));
  const title = own.map((spot) => `${spotText(spot)}: ${number(spot.cycles / cores)}`).join("\n");
  const cell = make("td", { className: "number", title }, mean(false) ? number(mean(false)) : "");
  if (mean(true)) cell.append(make("span", { className: "stalled" }, ` +${number(mean(true))}`));
  return cell;
}

function sourceRow(line, text, spots) {
  const critical = sum(spots, (spot) => spot.critical);
  const heat = make("td", { className: "number" }, critical ? number(critical) : "");
  heat.style.background = `rgb(221 107 32 / ${Math.sqrt(critical / state.launch.cycles) * 0.7})`;
  return make(
    "tr",
    { className: line === state.line ? "chosen" : "" },
    heat,
    ...profile.roles.map((_, role) => threadCell(spots, role)),
    make("td", { className: "number quiet" }, line),
    make("td", { className: "code" }, text),
  );
}

function showSource(file, line = 0) {
  Object.assign(state, { file, line });
  const { spots } = state.launch;
  const cited = [...new Set(spots.flatMap((spot) => spot.places.map(([file]) => file)))];
  cited.sort((a, b) => profile.files[a].generated - profile.files[b].generated || a - b);
  byId("files").replaceChildren(
    ...cited.map((i) => button(profile.files[i].name, i === file, () => showSource(i))),
  );
  const byLine = new Map();
  for (const spot of spots)
    for (const [at, line] of spot.places)
      if (at === file) byLine.set(line, [...(byLine.get(line) ?? []), spot]);
  const texts = profile.files[file]?.text?.trimEnd().split("\n") ?? [];
  const lines = [...new Set([...texts.map((_, i) => i + 1), ...byLine.keys()])];
  const body = make("tbody");
  for (const n of lines.sort((a, b) => a - b))
    body.append(sourceRow(n, texts[n - 1] ?? "", byLine.get(n) ?? []));
  const heads = ["critical", ...profile.roles, "line"].map((name) =>
    make("th", { className: "number" }, name),
  );
  byId("source").replaceChildren(make("thead", {}, make("tr", {}, ...heads)), body);
}

const greatest = (items, value) => items.reduce((a, b) => (value(b) > value(a) ? b : a), items[0]);

function showLaunch(launch) {
  state.launch = launch;
  byId("launches").replaceChildren(
    ...profile.launches.map((each) =>
      button(`${each.name}: ${number(each.cycles)}`, each === launch, () => showLaunch(each)),
    ),
  );
  byId("bottleneck").textContent = launch.bottleneck;
  byId("suggestion").textContent = launch.suggestion;
  byId("path").replaceChildren(
    ...launch.path
      .filter(({ cycles }) => 200 * cycles >= launch.cycles)
      .map(({ name, cycles }) => barRow(name, (100 * cycles) / launch.cycles, number(cycles))),
  );
  byId("uses").replaceChildren(...launch.uses.map((u) => barRow(u.name, u.percent, u.detail)));
  if (launch.threads.length && !launch.threads.some((t) => t.role === byId("role").selectedIndex))
    byId("role").selectedIndex = byId("metric").selectedIndex = launch.threads[0].role;
  timeline.reset(launch.cycles - profile.launchCost);
  chooseCore(greatest(launch.threads, threadEnd));
  showSource(greatest(launch.spots, (spot) => spot.critical)?.places[0][0]);
}

function start() {
  const cycles = sum(profile.launches, (launch) => launch.cycles);
  const time = (cycles / profile.megahertz).toFixed(1);
  document.title = `${profile.entry}: tlc profile`;
  byId("heading").textContent =
    `${profile.entry} on ${profile.chip}: an estimated ${number(cycles)} cycles (${time} \u00b5s)`;
  byId("notice").textContent = profile.notice;
  const work = profile.activities.filter((activity) => !activity.stalls).map(({ name }) => name);
  const threads = profile.roles.map((role) => `${role} thread`);
  byId("metric").append(...[...threads, ...work].map((name) => new Option(name)));
  byId("role").append(...profile.roles.map((name) => new Option(name)));
  byId("metric").selectedIndex = byId("role").selectedIndex = profile.roles.indexOf("math");
  byId("metric").onchange = showGrid;
  byId("role").onchange = showTimeline;
  for (const [name, colour] of Object.entries(COLOURS)) {
    const swatch = make("span", { className: "swatch", style: `background: ${colour}` });
    byId("legend").append(make("span", {}, swatch, name));
  }
  byId("zoom-in").onclick = () => timeline.zoom(2);
  byId("zoom-out").onclick = () => timeline.zoom(0.5);
  byId("zoom-fit").onclick = () => timeline.reset(timeline.length);
  timeline.onHover = showTip;
  timeline.onChoose = ({ row, span }) => {
    if (row && !isChosen(row.thread)) return chooseCore(row.thread);
    if (!span?.spot) return;
    showSource(...span.spot.places[0]);
    document.querySelector(".chosen")?.scrollIntoView({ block: "center" });
  };
  if (profile.launches.length) showLaunch(greatest(profile.launches, (launch) => launch.cycles));
}

start();
