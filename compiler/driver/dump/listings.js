// listings.js: reads IR, assembly, C and C++ into lines, each with the source lines behind it.
// A line is {text, places}, and a place is "FILE:LINE", with the file's position in the sources.

const baseName = (path) => path.slice(path.lastIndexOf("/") + 1);

// The escapes of .sx and of assembly stand for bytes of UTF-8.
function unquote(quoted) {
  const named = { n: 10, t: 9, r: 13, b: 8, f: 12 };
  const bytes = [...quoted.slice(1, -1).matchAll(/\\x(..)|\\([0-7]{3})|\\(.)|[^\\]+/gs)].flatMap(
    ([plain, hex, octal, letter]) => {
      if (hex || octal) return hex ? parseInt(hex, 16) : parseInt(octal, 8);
      return named[letter] ?? [...new TextEncoder().encode(letter ?? plain)];
    },
  );
  return new TextDecoder().decode(new Uint8Array(bytes));
}

const fileNamed = (sources, quoted) => sources.findIndex(({ path }) => path === unquote(quoted));

// A form without a place has that of the form around it. The places are taken out of the text.
function readIr(text, sources) {
  const token = /\([^\s()"]*(?: @(?:("(?:[^"\\]|\\.)*"):)?(\d+):\d+)?|"(?:[^"\\]|\\.)*"|\)/g;
  const around = [];
  let file = -1;
  const body = text.slice(text.search(/\)\n\(/) + 2);
  return body.trimEnd().split("\n").map((line) => {
    const places = new Set(/^\s*(#\d+=)?\(/.test(line) ? [] : [around.at(-1)]);
    const bare = line.replace(token, (match, path, number) => {
      if (match === ")") around.pop();
      if (match[0] !== "(") return match;
      if (path) file = fileNamed(sources, path);
      around.push(number ? `${file}:${number}` : around.at(-1));
      places.add(around.at(-1));
      return match.split(" ")[0];
    });
    return { text: bare, places: [...places].filter(Boolean) };
  });
}

function readAssembly(text, sources) {
  const files = {};
  const lines = [];
  let places = [];
  let isDebugging = false;
  for (const line of text.trimEnd().split("\n")) {
    const file = line.match(/^\t\.file\t(\d+) (?:"\." )?(".*")$/);
    const loc = line.match(/^\t\.loc\t(\d+) (\d+)/);
    if (file) files[file[1]] = fileNamed(sources, file[2]);
    if (loc) places = [`${files[loc[1]]}:${loc[2]}`];
    if (/^\t\.(section|text)\b/.test(line)) isDebugging = /\.debug_/.test(line);
    if (/^\.Lfunc_end/.test(line)) places = [];
    if (loc || isDebugging || /^(\t\.(file|cfi_)|\.L(tmp|func_begin)|\s*(#|\/\/))/.test(line)) continue;
    lines.push({ text: line, places: /^\t[^.]/.test(line) ? places : [] });
  }
  return lines;
}

// A comment that cites a line holds until the next, or for its own line if code comes before it.
function readC(text, sources) {
  const cited = (comment) => {
    for (const [i, source] of sources.entries())
      for (const name of [baseName(source.path) + ":", source.cited.replace(/\d+$/, "")])
        if (comment.startsWith(name)) return [`${i}:${parseInt(comment.slice(name.length))}`];
    return null;
  };
  let standing = [];
  return text.trimEnd().split("\n").map((line) => {
    const comment = line.match(/^(.*?)\/[/*] (.*)$/);
    const own = comment && cited(comment[2]);
    if (own && !comment[1].trim()) standing = own;
    if (line === "}") standing = [];
    return { text: line, places: own ?? standing };
  });
}

const READERS = { sx: readIr, assembly: readAssembly, c: readC };
