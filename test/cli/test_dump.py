"""The page of --dump-ir, used in a browser."""

import html
import json
import re

from support import TlcTest

AWKWARD = '</script><!-- "quoted" \\ é'
SOURCE = f"""import "bend's.tl"
fn layer(x: Tensor<bf16, [M, 64]>, w: Tensor<bf16, [64, 64]>) -> Tensor<bf16, [M, 64]> {{
  const product = x @ w  # {AWKWARD}
  return exp(product)
}}
"""
NAME = 'a "b" <é>.tl'

# Clicks a line of the source, then each pass, and leaves what it saw in the title.
VISIT = """<script>
const texts = (selector) => [...document.querySelectorAll(selector)].map((e) => e.textContent);
const seen = { heading: texts("h1")[0], source: texts("#source .line"), passes: {} };
document.querySelectorAll("#source .line")[3].click();
for (const row of document.querySelectorAll("#passes tr")) {
  row.click();
  seen.passes[row.cells[0].textContent] = {
    cells: [...row.cells].map((cell) => cell.textContent),
    lines: texts("#sheet .line:not(.removed)"),
    lit: texts("#sheet .lit:not(.removed)"),
    added: texts("#sheet .added"),
    removed: texts("#sheet .removed"),
  };
}
document.dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowLeft" }));
seen.address = location.hash;
document.querySelector("#sheet .lit").click();
seen.litAfterwards = texts("#source .lit");
document.body.dataset.seen = JSON.stringify(seen);
</script>"""


class Page(TlcTest):
    def visit(self, *options):
        self.write(NAME, SOURCE)
        self.write("bend's.tl", "fn bend(v) { return v }\n")
        self.tlc(NAME, "-DM=64", "--dump-ir", "ir", *options)
        page = self.read("ir/passes.html")
        self.assertNotRegex(page, r"\b(src|href)=|https?:")
        self.write("visit.html", page + VISIT)
        browser = ["chromium", "--headless", "--no-sandbox", "--disable-gpu", "--no-first-run"]
        offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
        url = (self.folder / "visit.html").as_uri()
        outcome = self.attempt(
            *browser, *offline, "--user-data-dir=browser", "--dump-dom", url, TMPDIR="/tmp"
        )
        found = re.search(r'<body data-seen="([^"]*)"', outcome.stdout)
        self.assertTrue(found, outcome.stderr)
        seen = json.loads(html.unescape(found[1]))
        self.assertEqual(seen["source"], SOURCE.splitlines())
        self.assertIn(NAME, seen["heading"])
        for name, shown in seen["passes"].items():
            self.assertEqual(shown["cells"][4], str(len(shown["lit"])), name)
        return seen

    def test_cpu(self):
        seen = self.visit()
        passes = seen["passes"]
        names = self.tlc("--list-passes").split()
        self.assertEqual(list(passes), [*names, "assembly"])
        for number, name in enumerate(names):
            with self.subTest(name):
                ir = self.read(f"ir/{number:02}-{name}.sx")
                ir = re.sub(r' @("(\\.|[^"])*":)?\d+:\d+', "", ir.split(")\n(", 1)[1])
                self.assertEqual(passes[name]["lines"], f"({ir}".splitlines())
                self.assertTrue(passes[name]["lit"])
                self.assertGreater(float(passes[name]["cells"][1]) + 0.01, 0)
        self.assertIn("(exp", "".join(passes["check"]["lit"]))
        self.assertNotIn("matmul", "".join(passes["check"]["lit"]))
        self.assertIn("matmul", "".join(passes["normalize"]["removed"]))
        self.assertIn("(reduce add", "".join(passes["normalize"]["added"]))
        self.assertNotIn("(param", "".join(passes["normalize"]["added"]))
        self.assertTrue(0 < len(passes["assembly"]["lit"]) < len(passes["assembly"]["lines"]))
        self.assertNotIn(".debug", "".join(passes["assembly"]["lines"]))
        self.assertEqual(seen["address"], f"#pass={names[-1]}&view=marked&line=0%3A4")

    def test_c_and_tensix(self):
        self.assertIn("exp(product)", "".join(self.visit("-tc")["passes"]["C"]["lit"]))
        kernel = self.visit("-t", "tensix")["passes"]["compute.cpp"]
        self.assertIn("exp_tile(", "".join(kernel["lit"]))

    def test_a_page_of_the_user_stays(self):
        self.write("passes.html", "<p>Mine")
        self.refuses(1, "tlc did not write", "linear.tl", "--dump-ir", ".")
