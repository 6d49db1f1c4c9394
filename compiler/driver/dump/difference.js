// difference.js: which lines of two listings correspond.

// Depth, closing brackets and the numbers of names and labels shift whenever anything else moves.
const essence = (line) =>
  line.text.replace(/(%[\w.]*?)\.\d+\b|(#)\d+/g, "$1$2").replace(/^\s+|\)+$/g, "");

// The longest run of pairs [i, j] whose j rises, of pairs that are in order of i.
function longestRising(pairs) {
  const ends = [];
  for (const pair of pairs) {
    let [low, high] = [0, ends.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (ends[middle].pair[1] < pair[1]) low = middle + 1;
      else high = middle;
    }
    ends[low] = { pair, before: ends[low - 1] };
  }
  const run = [];
  for (let link = ends.at(-1); link; link = link.before) run.push(link.pair);
  return run.reverse();
}

// Hunt and Szymanski's longest common subsequence. A line that is very common is paired only in
// turn, which keeps the work near linear.
function commonLines(before, after) {
  const MOST_PAIRS = 32;
  const positions = new Map(after.map((key) => [key, []]));
  after.forEach((key, j) => positions.get(key).push(j));
  const turns = new Map();
  const pairs = before.flatMap((key, i) => {
    const turn = turns.get(key) ?? 0;
    turns.set(key, turn + 1);
    const all = positions.get(key) ?? [];
    const first = Math.max(0, Math.min(turn - MOST_PAIRS / 2, all.length - MOST_PAIRS));
    return all.slice(first, first + MOST_PAIRS).reverse().map((j) => [i, j]);
  });
  return longestRising(pairs);
}

// Every line of both, as {line, change, number}. Those that went have no number.
function difference(before, after) {
  const rows = [];
  let [i, j] = [0, 0];
  const common = commonLines(before.map(essence), after.map(essence));
  for (const [nextI, nextJ] of [...common, [before.length, after.length]]) {
    while (i < nextI) rows.push({ line: before[i++], change: "removed" });
    while (j < nextJ) rows.push({ line: after[j], change: "added", number: ++j });
    if (j < after.length) rows.push({ line: after[j], change: "", number: ++j });
    i++;
  }
  return rows;
}
