"""tlc lsp, through python-lsp-jsonrpc."""

import json
import queue
import re
import subprocess
import threading
from collections import Counter

from pylsp_jsonrpc.endpoint import Endpoint
from pylsp_jsonrpc.exceptions import JsonRpcException
from pylsp_jsonrpc.streams import JsonRpcStreamReader, JsonRpcStreamWriter
from support import TLC, TlcTest

PATIENCE_SECONDS = 60
LAYERS = """struct Cache { keys: Tensor<f32, [T, D]>, used: i64 }
struct Other { used: bool }

# Scales the rows,
# and no more.
fn scaled(x, gain = 2) {
  const twice = x * gain
  return twice
}
"""
MAIN = """import "lay ers.tl"
const WIDTH = 8

fn main(x: Tensor<f32, [M, K]>, w: Tensor<f32, [K, WIDTH]>, cache: Cache)
    -> Tensor<f32, [M, WIDTH]> {
  print("😀é", cache.used); const h = relu(x @ w)
  var y: Tensor<f32, [M, WIDTH]>
  y[i, j] = sum(k) x[i, k] * w[k, j]
  for s in 0..M by 4 {
    const h = scaled(y[s, 0], gain=3)
    y[s, 1] = h
  }
  return y + h
}
"""


def units(text):
    return len(text.encode("utf-16-le")) // 2


class Server(TlcTest):
    def setUp(self):
        super().setUp()
        self.write("lay ers.tl", LAYERS)
        self.texts, self.versions, self.published = {}, Counter(), queue.Queue()
        self.server = subprocess.Popen([TLC, "lsp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        handlers = {"textDocument/publishDiagnostics": self.published.put}
        self.client = Endpoint(handlers, JsonRpcStreamWriter(self.server.stdin).write)
        reader = JsonRpcStreamReader(self.server.stdout)
        self.listener = threading.Thread(target=reader.listen, args=[self.client.consume])
        self.listener.start()
        self.addCleanup(self.stop)
        self.request("initialize", {"rootUri": self.folder.as_uri(), "capabilities": {}})
        self.client.notify("initialized", {})
        self.assertEqual(self.edit(MAIN), [])

    def stop(self):
        with self.server:
            self.assertIsNone(self.request("shutdown", None))
            self.client.notify("exit")
            self.listener.join()
        self.assertEqual(self.server.returncode, 0)

    def request(self, method, params):
        return self.client.request(method, params).result(PATIENCE_SECONDS)

    def uri(self, name):
        return (self.folder / name).as_uri()

    def edit(self, text, name="main.tl", watched=None):
        """Gives the diagnostics that follow."""
        self.versions[name] += 1
        document = {"uri": self.uri(name), "version": self.versions[name]}
        if name in self.texts:
            change = {"textDocument": document, "contentChanges": [{"text": text}]}
            self.client.notify("textDocument/didChange", change)
        else:
            document |= {"languageId": "tl", "text": text}
            self.client.notify("textDocument/didOpen", {"textDocument": document})
        self.texts[name] = text
        return self.next_diagnostics(watched or name)

    def next_diagnostics(self, name):
        """Whether an older version gets a notice depends on when the server was idle."""
        while True:
            notice = self.published.get(timeout=PATIENCE_SECONDS)
            if (notice["uri"], notice["version"]) == (self.uri(name), self.versions[name]):
                return notice["diagnostics"]

    def ask(self, method, marked="|", name="main.tl", **params):
        """At the | in a piece of the document."""
        text = self.texts[name]
        lines = text[: text.index(marked.replace("|", "")) + marked.index("|")].split("\n")
        position = {"line": len(lines) - 1, "character": units(lines[-1])}
        params |= {"textDocument": {"uri": self.uri(name)}, "position": position}
        return self.request(f"textDocument/{method}", params)

    def hover(self, marked, name="main.tl"):
        answer = self.ask("hover", marked, name)
        return answer and re.sub("```(tl)?\n", "", answer["contents"]["value"]).strip()

    def marked(self, place, name="main.tl"):
        """The line of a range or a location, with the range between bars."""
        if "uri" in place:
            (name,) = (
                p.name
                for p in [*self.folder.iterdir(), self.folder / "main.tl"]
                if p.as_uri() == place["uri"]
            )
        start, end = place["range"]["start"], place["range"]["end"]
        text = self.texts[name] if name in self.texts else self.read(name)
        line = text.splitlines()[start["line"]].encode("utf-16-le")
        a, b = 2 * start["character"], 2 * end["character"]
        return "|".join(part.decode("utf-16-le") for part in (line[:a], line[a:b], line[b:]))

    def references(self, marked, name="main.tl", declaration=True):
        found = self.ask("references", marked, name, context={"includeDeclaration": declaration})
        return [self.marked(place) for place in found]

    def completions(self, marked):
        return [item["label"] for item in self.ask("completion", marked)]

    def test_diagnostics_count_in_utf16(self):
        for ending in ("\n", "\r\n"):
            (problem,) = self.edit(MAIN.replace("x @ w", "w @ w.T").replace("\n", ending))
            self.assertIn("relu(w @ |w.T|)", self.marked(problem))
            self.assertEqual(problem["severity"], 1)
            self.assertIn("use transpose(x)", problem["message"])
        self.assertEqual(self.edit(MAIN), [])

    def test_imports_come_from_buffers(self):
        (problem,) = self.edit(LAYERS.replace("x * gain", "x @ gain"), "lay ers.tl", "main.tl")
        self.assertIn("|scaled(y[s, 0], gain=3)|", self.marked(problem))
        self.assertIn("|x @ gain|", self.marked(problem["relatedInformation"][0]["location"]))
        (problem,) = self.edit(LAYERS.replace("x * gain", "x * * gain"), "lay ers.tl", "main.tl")
        self.assertEqual(self.marked(problem), 'import |"lay ers.tl"|')
        self.client.notify(
            "textDocument/didClose", {"textDocument": {"uri": self.uri("lay ers.tl")}}
        )
        self.assertEqual(self.next_diagnostics("main.tl"), [])
        (problem,) = self.edit(MAIN.replace("lay ers", "absent"))
        self.assertIn("cannot find 'absent.tl'", problem["message"])

    def test_hover(self):
        for marked, wanted in (
            ("const |h = relu", "const h: Tensor<f32, [M, 8]>"),
            ("x |@ w", "Tensor<f32, [M, 8]>"),
            ("  |y[i, j]", "var y: Tensor<f32, [M, 8]>"),
            ("* |w[k", "(parameter) w: Tensor<f32, [K, 8]>"),
            ("0..|M", "(size) M: i64"),
            ("cache.us|ed", "(field) used: i64"),
            ("|relu", "fn relu(x)\n\nHere it gives:\nTensor<f32, [M, 8]>"),
            ("|print", "fn print(values...)"),
            ("|return", None),
        ):
            self.assertEqual(self.hover(marked), wanted)
        self.assertIn(
            "fn scaled(x, gain = 2)\nScales the rows,\nand no more.", self.hover("|scaled")
        )
        self.assertIn("|x @ w|", self.marked(self.ask("hover", "x |@ w")))

    def test_a_generic_function_has_the_types_of_its_calls(self):
        self.edit('import "lay ers.tl"\nfn main() { print(scaled([1, 2]), scaled(0.5)) }\n')
        self.edit(LAYERS, "lay ers.tl")
        wanted = "const twice: Tensor<i64, [2]>\nconst twice: f32"
        self.assertEqual(self.hover("const |twice", "lay ers.tl"), wanted)

    def test_sizes_go_by_the_names_in_scope(self):
        self.edit(
            "fn f(v) {\n const a = v + 1\n const n = len(v)\n const b = a\n"
            " const c = concat(v, v)\n}\n"
            "fn main(first: i64, second: i64) { f(iota(max(first, 1) * max(second, 1))) }\n"
        )
        for name, size in (("a", "dim(v, 0)"), ("b", "n"), ("c", "_")):
            self.assertEqual(self.hover(f"const |{name} ="), f"const {name}: Tensor<i64, [{size}]>")

    def test_inlay_hints(self):
        whole = {"start": {"line": 0, "character": 0}, "end": {"line": 99, "character": 0}}
        hints = self.ask("inlayHint", range=whole)
        after = units('  print("😀é", cache.used); const h')
        self.assertEqual(hints[0]["position"], {"line": 5, "character": after})
        self.assertEqual(
            [h["label"] for h in hints], [": Tensor<f32, [M, 8]>", ": Tensor<f32, [s]>"]
        )

    def test_definitions(self):
        for marked, wanted in (
            ("y + |h", "const |h| = relu"),
            ("1] = h|", "const |h| = scaled"),
            ("w[|k", "sum(|k|)"),
            ("x[|i", "y[|i|, j]"),
            ("0..|M", "x: Tensor<f32, [|M|, K]>"),
            ("[K, |WIDTH", "const |WIDTH| = 8"),
            ("|scaled", "fn |scaled|("),
            ("|gain=", "(x, |gain| = 2)"),
            (": |Cache", "struct |Cache|"),
            (".|used", "|used|: i64"),
            ('"|lay', "||struct Cache"),
        ):
            self.assertIn(wanted, self.marked(self.ask("definition", marked)))
        self.assertIsNone(self.ask("definition", "|relu"))

    def test_references_and_outline(self):
        self.assertEqual(self.references("y + |h", declaration=False), ["  return y + |h|"])
        self.write("closed.tl", 'import "lay ers.tl"\nfn f(x) { return scaled(x) }\n')
        self.write("unrelated.tl", 'import "scale.tl"\nfn scaled(x) { return x }\n')
        wanted = ["    const h = |scaled|(y[s, 0], gain=3)", "fn |scaled|(x, gain = 2) {"]
        self.assertEqual(self.references("|scaled"), [*wanted, "fn f(x) { return |scaled|(x) }"])
        self.assertEqual([s["name"] for s in self.ask("documentSymbol")], ["WIDTH", "main"])

    def test_completion_on_unfinished_lines(self):
        for typed, wanted in (("cache.", ["keys", "used"]), ("f(s.le", ["start", "end", "len"])):
            self.edit(MAIN.replace("y[s, 1] = h", f"const z = {typed}"))
            self.assertEqual(self.completions(f"z = {typed}|"), wanted)
        self.edit(MAIN[: MAIN.index("y[s, 1]")] + "y[s, 1] = so")
        offered = self.completions("= so|")
        self.assertEqual(offered[:3], ["h", "s", "y"])
        self.assertLessEqual({"M", "WIDTH", "scaled", "softmax", "exp", "bf16"}, set(offered))
        self.assertFalse({"i", "k", "twice", "_largest"} & set(offered))
        self.assertEqual(self.completions('"😀|'), [])

    def test_an_unfinished_line_spoils_nothing_else(self):
        later = "fn later() { print(nowhere) }\n"
        problems = self.edit(MAIN.replace("var y: Tensor<f32, [M, WIDTH]>", "var y: Ten<") + later)
        self.assertEqual([p["range"]["start"]["line"] for p in problems], [6, 14])
        self.assertEqual(self.hover("const |h = relu"), "const h: Tensor<f32, [M, 8]>")

    def test_typing_a_letter_at_a_time(self):
        for end in range(len(MAIN)):
            self.edit(MAIN[:end] + "\nfn later(v: Tensor<f32, [3]>) { const kept = v }\n")
            self.assertEqual(self.hover("const |kept"), "const kept: Tensor<f32, [3]>", MAIN[:end])
            self.assertIsInstance(self.completions("|\nfn later"), list)

    def test_formatting(self):
        self.assertEqual(self.ask("formatting"), [])
        self.edit("const  A=1 #😀")
        (change,) = self.ask("formatting")
        self.assertEqual(self.marked(change), "|const  A=1 #😀|")
        self.assertEqual(change["newText"], "const A = 1  #😀\n")
        self.edit("const A = (")
        self.assertIsNone(self.ask("formatting"))

    def test_changes_of_a_range(self):
        def change(line, start, end, text):
            ends = {"start": start, "end": end}
            places = {key: {"line": line, "character": at} for key, at in ends.items()}
            return {"range": places, "text": text}

        self.edit("#😀 a\r\nconst  A = 1\r\n")
        changes = [change(0, 4, 99, "b"), change(1, 7, 8, "BC"), change(1, 8, 9, "")]
        document = {"uri": self.uri("main.tl"), "version": 9}
        self.client.notify(
            "textDocument/didChange", {"textDocument": document, "contentChanges": changes}
        )
        self.assertEqual(self.ask("formatting")[0]["newText"], "#😀 b\r\nconst B = 1\r\n")

    def test_a_byte_order_mark_counts(self):
        (problem,) = self.edit("\ufefffn f(x: f32) { return x + nowhere }")
        self.assertIn("+ |nowhere|", self.marked(problem))
        self.assertIn("f(|x|:", self.marked(self.ask("definition", "return x|")))

    def test_what_an_editor_can_get_wrong(self):
        for method, code in (("textDocument/hover", -32602), ("novel", -32601)):
            with self.assertRaises(JsonRpcException) as caught:
                self.request(method, {"textDocument": {"uri": "file:///absent.tl"}})
            self.assertEqual(caught.exception.code, code)
        far = {"textDocument": {"uri": self.uri("main.tl")}, "position": {"line": 9999}}
        self.assertIsNone(self.request("textDocument/hover", far))


class Framing(TlcTest):
    def serve(self, *bodies, tail=b""):
        given = b"".join(b"Content-Length: %d\r\n\r\n%s" % (len(b), b) for b in bodies) + tail
        outcome = subprocess.run([TLC, "lsp"], input=given, capture_output=True, check=False)
        replies = re.split(rb"Content-Length: \d+\r\n\r\n", outcome.stdout)[1:]
        return outcome, [json.loads(reply) for reply in replies]

    def test_bad_messages(self):
        outcome, replies = self.serve(b"{", b"[]", b'{"id": "a", "method": "shutdown"}')
        codes = [(reply["id"], reply["error"]["code"]) for reply in replies]
        self.assertEqual(codes, [(None, -32700), (None, -32600), ("a", -32002)])
        self.assertEqual(outcome.returncode, 1)
        for length in (b"9", b"-1", b"two", b"2x"):
            tail = b"Content-Length: %s\r\n\r\n{}" % length
            self.assertIn(b"no usable Content-Length", self.serve(tail=tail)[0].stderr)
        self.assertIn(b"is for an editor", self.serve(tail=b"hello\n")[0].stderr)

    def test_charsets_and_ids(self):
        header = b"content-type: text/json; charset=%s\r\ncontent-length: 2\r\n\r\n{}"
        _, replies = self.serve(
            b'{"id": 4294967296, "method": "a"}',
            b'{"id": [], "method": "initialize"}',
            tail=header % b"UTF8" + header % b"latin1",
        )
        self.assertEqual(
            [(reply["id"], reply["error"]["code"]) for reply in replies],
            [(2**32, -32002), (None, -32600), (None, -32600), (None, -32700)],
        )

    def ask_of_closed_file(self, start, *methods):
        (self.folder / "lib").mkdir(exist_ok=True)
        self.write("lib/a.tl", "struct Pair { a: f32 }\n")
        self.write("b.tl", 'import "lib/a.tl"\nfn f(p: Pair) { return p.a }\n')
        uri = (self.folder / "lib/a.tl").as_uri().replace("file://", "file:")
        place = {"textDocument": {"uri": uri}, "position": {"line": 0, "character": 8}}
        messages = [{"id": 0, "method": "initialize", "params": start}]
        messages += [{"id": 1, "method": f"textDocument/{m}", "params": place} for m in methods]
        _, replies = self.serve(*(json.dumps(message).encode() for message in messages))
        return [reply["result"] for reply in replies[1:]]

    def test_workspace_folders(self):
        folders = [{"uri": path.as_uri()} for path in (self.temporaries, self.folder)]
        ((use,),) = self.ask_of_closed_file({"workspaceFolders": folders}, "references")
        self.assertEqual(use["uri"], (self.folder / "b.tl").as_uri())

    def test_capabilities(self):
        later = {
            "hover": {"contentFormat": ["plaintext"]},
            "completion": {"completionItemKind": {"valueSet": [22]}},
            "documentSymbol": {"symbolKind": {"valueSet": [23]}},
        }
        for abilities, wanted in (
            ({}, ("markdown", True, 7, 5)),
            (later, ("plaintext", False, 22, 23)),
        ):
            start = {"capabilities": {"textDocument": abilities}}
            hover, items, symbols = self.ask_of_closed_file(start, *later)
            form, text = hover["contents"]["kind"], hover["contents"]["value"]
            self.assertEqual((form, "```" in text, items[0]["kind"], symbols[0]["kind"]), wanted)

    def test_a_buffer_with_a_nul_and_half_a_character(self):
        document = {"uri": "untitled:1", "text": "# \0 \ud83d\nconst  A=1\n"}
        messages = [{"id": 1, "method": "initialize"}]
        for method in ("didOpen", "formatting"):
            messages.append(
                {"method": f"textDocument/{method}", "params": {"textDocument": document}}
            )
        messages[-1]["id"] = 2
        _, replies = self.serve(*(json.dumps(message).encode() for message in messages))
        self.assertEqual(replies[1]["result"][0]["newText"], "# \ufffd \ufffd\nconst A = 1\n")
