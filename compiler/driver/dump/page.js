// page.js: fills the page in from the dump. Text only ever goes in as text, never as markup.

const byId = (id) => document.getElementById(id);
const { target, sources, sheets } = JSON.parse(byId("dump").textContent);
const state = { sheet: 0, file: 0, place: null, view: "marked" };
const CONTEXT_LINES = 3;
const CHUNK_LINES = 200;

function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

// The syntax tree and the final code have nothing in common with their neighbours.
for (const [i, sheet] of sheets.entries()) {
  const before = sheets[i - 1];
  sheet.lines = sheet.text === null ? [] : READERS[sheet.notation](sheet.text, sources);
  sheet.isCompared = sheet.notation === "sx" && before?.level !== "parsed" && before?.text && sheet.text;
  sheet.rows = difference(sheet.isCompared ? before.lines : sheet.lines, sheet.lines);
}
const allPlaces = new Set(sheets.flatMap(({ lines }) => lines.flatMap(({ places }) => places)));
const isLit = (line) => line.places.includes(state.place);

function lineElement(text, margin, classes, places = []) {
  const element = make("div", { className: `line ${classes}`, places }, text);
  element.dataset.margin = margin;
  element.classList.toggle("placed", places.length > 0);
  return element;
}

// The browser lays out only the chunks that are in view.
function fill(pane, elements) {
  pane.replaceChildren();
  for (let i = 0; i < elements.length; i += CHUNK_LINES) {
    const chunk = make("div", { className: "chunk" }, ...elements.slice(i, i + CHUNK_LINES));
    chunk.style.containIntrinsicBlockSize = `auto ${18 * chunk.childElementCount}px`;
    pane.append(chunk);
  }
}

function showSource() {
  byId("files").value = state.file;
  const lines = sources[state.file].text.replace(/\n$/, "").split("\n");
  const elements = lines.map((text, i) => {
    const places = [`${state.file}:${i + 1}`].filter((place) => allPlaces.has(place));
    return lineElement(text, `${i + 1}  `, "", places);
  });
  fill(byId("source"), elements);
}

function rowsInView({ rows, isCompared }) {
  if (state.view === "plain" || !isCompared)
    return rows.filter((row) => row.number).map((row) => ({ ...row, change: "" }));
  if (state.view === "marked") return rows;
  const shown = [];
  for (const [i, row] of rows.entries()) {
    const near = rows.slice(Math.max(0, i - CONTEXT_LINES), i + CONTEXT_LINES + 1);
    if (near.some(({ change }) => change)) shown.push(row);
    else if (shown.at(-1)?.gap) shown.at(-1).gap++;
    else shown.push({ gap: 1 });
  }
  return shown;
}

function showSheet() {
  const sheet = sheets[state.sheet];
  const signs = { added: "+", removed: "\u2212", "": " " };
  const isSame = sheet.isCompared && !sheet.rows.some(({ change }) => change);
  const about = sheet.notation === "sx" ? `${sheet.level} level, ${sheet.file}` : sheet.level;
  byId("title").replaceChildren(
    `${sheet.name} `,
    make("span", { className: "quiet" }, about, isSame ? "; no change" : ""),
  );
  byId("view").value = state.view;
  byId("view").disabled = !sheet.isCompared;
  const elements = rowsInView(sheet).map(({ line, change, number, gap }) =>
    gap
      ? lineElement(`${gap} unchanged`, "\u22ef  ", "gap")
      : lineElement(line.text, `${number ?? ""} ${signs[change]}`, change, line.places),
  );
  if (sheet.text === null) elements.push(lineElement("This is too long to show.", "", "gap"));
  fill(byId("sheet"), elements);
  byId("sheet").scrollTop = 0;
}

function passRow(sheet, i) {
  const longest = Math.max(...sheets.map(({ seconds }) => seconds));
  const count = (change) => sheet.rows.filter((row) => row.change === change).length;
  const time = make("td", {}, sheet.seconds ? (1000 * sheet.seconds).toFixed(2) : "");
  time.style.background = `linear-gradient(to left, var(--bar) ${(100 * sheet.seconds) / longest}%, transparent 0)`;
  const sizes = sheet.isCompared
    ? [
        make("td", { className: "plus" }, count("added") ? `+${count("added")}` : ""),
        make("td", { className: "minus" }, count("removed") ? `\u2212${count("removed")}` : ""),
      ]
    : [make("td", { className: "quiet" }, String(sheet.lines.length)), make("td")];
  const cells = [make("td", {}, sheet.name), time, ...sizes, make("td", { className: "count" })];
  return make("tr", { onclick: () => choose({ sheet: i }) }, ...cells);
}

function light() {
  for (const element of document.querySelectorAll(".line"))
    element.classList.toggle("lit", isLit(element));
  for (const [i, row] of [...byId("passes").rows].entries()) {
    row.ariaCurrent = String(i === state.sheet);
    row.lastChild.textContent = state.place ? sheets[i].lines.filter(isLit).length : "";
  }
  byId("next").disabled = !byId("sheet").querySelector(".lit");
}

const reveal = (element, block) => element?.scrollIntoView({ block });

// The first of a run of lit lines that starts below the middle of the pane, or else the very first.
function revealNext() {
  const pane = byId("sheet").getBoundingClientRect();
  const starts = [...byId("sheet").querySelectorAll(".lit:not(.lit + *)")];
  const isAtEnd = byId("sheet").scrollHeight - byId("sheet").scrollTop <= pane.height + 1;
  const next = starts.find((line) => line.getBoundingClientRect().top > pane.top + pane.height / 2);
  reveal(next && !isAtEnd ? next : starts[0], "center");
}

// The address keeps what is shown, for a reload or a link.
function choose(changes, clickedPane) {
  const before = { ...state };
  Object.assign(state, changes);
  if (changes.place) state.file = parseInt(changes.place);
  if (state.file !== before.file || !byId("source").firstChild) showSource();
  if (state.sheet !== before.sheet || state.view !== before.view || !byId("sheet").firstChild)
    showSheet();
  light();
  reveal(byId("source").querySelector(".lit"), "nearest");
  const first = byId("sheet").querySelector(state.place ? ".lit:not(.removed)" : ".added, .removed");
  if (clickedPane !== byId("sheet")) reveal(first, "center");
  const kept = { pass: sheets[state.sheet].name, view: state.view, line: state.place ?? "" };
  history.replaceState(null, "", `#${new URLSearchParams(kept)}`);
}

// A line with several places takes each in turn, and then none.
function onLineClick({ target: line, currentTarget: pane }) {
  const places = (line.places ?? []).filter((place) => /^\d+:[1-9]/.test(place));
  if (places.length && getSelection().isCollapsed)
    choose({ place: places[places.indexOf(state.place) + 1] ?? null }, pane);
}

function onKey(event) {
  const sheet = state.sheet + { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (event.altKey || event.ctrlKey || event.metaKey || event.target.tagName === "SELECT") return;
  if (sheets[sheet]) choose({ sheet });
  if (event.key.toLowerCase() === "n") revealNext();
}

document.title = byId("heading").textContent = `${baseName(sources[0].path)} on ${target}, pass by pass`;
byId("files").append(...sources.map(({ path }, value) => make("option", { value }, path)));
byId("files").onchange = (event) => choose({ file: Number(event.target.value) });
byId("view").onchange = (event) => choose({ view: event.target.value });
byId("next").onclick = revealNext;
byId("source").onclick = byId("sheet").onclick = onLineClick;
byId("passes").append(...sheets.map(passRow));
document.onkeydown = onKey;

const asked = new URLSearchParams(location.hash.slice(1));
const firstShown = sheets.findIndex(({ name }) => name === (asked.get("pass") ?? "check"));
choose({
  sheet: Math.max(0, firstShown),
  view: asked.get("view") ?? state.view,
  place: allPlaces.has(asked.get("line")) ? asked.get("line") : null,
});
