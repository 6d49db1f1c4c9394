"""The manual's lines for Neovim, in Neovim; and the syntax files against the lexer."""

import json
import os
import re

from support import BUILD, ROOT, TlcTest

EDITORS = BUILD / "share/tl/editors"
SOURCE = """fn f(x: Tensor<f32, [N]>, buffer: f32) {
parallel for m in 0..N by 4 {
print("a # {", x[m] * 1.5e3, nowhere)  # note
}
}
"""
GROUPS = {"fn": "Declaration", "Tensor": "Type", "parallel": "Repeat", "by": "Operator"}
GROUPS |= {"print": "Function", "# {": "String", "e3": "Number", "note": "Comment"}
GROUPS |= {"buffer": None, "..N": None}
PROBE = """
vim.cmd("edit a.tl")
local found = { groups = {} }
for _, word in ipairs(vim.json.decode(os.getenv("WORDS"))) do
  local at = vim.fn.searchpos("\\\\V" .. word, "cnW")
  found.groups[word] = vim.fn.synIDattr(vim.fn.synID(at[1], at[2], 1), "name")
end
vim.wait(60000, function() return #vim.diagnostic.get(0) > 0 end)
found.problem = vim.diagnostic.get(0)[1].message
vim.cmd("silent normal! gg=G")
found.indented = vim.fn.getline(1, "$")
vim.cmd("silent %left")
local format = vim.lsp.buf.format or vim.lsp.buf.formatting_sync
format({ timeout_ms = 60000 }, 60000)
found.formatted = vim.fn.getline(1, "$")
vim.fn.writefile({ vim.json.encode(found) }, "found.json")
"""


class Editors(TlcTest):
    def test_neovim(self):
        (setup,) = re.findall("```lua\n(.*?)```", (ROOT / "man/tlc-editor.7.md").read_text(), re.S)
        self.write("init.lua", setup.replace("/usr/local", str(BUILD)))
        self.write("probe.lua", PROBE)
        self.write("a.tl", SOURCE)
        homes = {f"XDG_{kind}_HOME": str(self.folder) for kind in ("CACHE", "STATE", "DATA")}
        path = f"{BUILD}/bin:{os.environ['PATH']}"
        words = ("--headless", "-n", "-i", "NONE", "-u", "init.lua", "+luafile probe.lua", "+qa!")
        outcome = self.command("nvim", *words, PATH=path, WORDS=json.dumps(list(GROUPS)), **homes)
        self.assertTrue((self.folder / "found.json").exists(), outcome.stderr)
        found = json.loads(self.read("found.json"))
        self.assertEqual(found["groups"], {w: f"tl{g}" if g else "" for w, g in GROUPS.items()})
        self.assertIn("unknown name 'nowhere'", found["problem"])
        lines = zip((0, 2, 4, 2, 0), SOURCE.splitlines(), strict=True)
        wanted = [" " * indent + line for indent, line in lines]
        self.assertEqual((found["indented"], found["formatted"]), (wanted, wanted))

    def test_the_syntax_files_know_every_keyword_and_type(self):
        reserved = re.findall(r'"([a-z]+)" { return T_', (ROOT / "lang/lexer.re").read_text())
        manual = (ROOT / "man/tl.7.md").read_text()
        types = re.findall(r"\b(?:bf|[iuf])\d\w*", manual[manual.index("# TYPES") :][:500])
        self.assertGreater(min(len(reserved), len(types)), 14)
        vim = (EDITORS / "vim/syntax/tl.vim").read_text()
        in_vim = " ".join(re.findall("^syntax keyword (.*)", vim, re.M)).split()
        rules = json.loads((EDITORS / "vscode/tl.tmLanguage.json").read_text())["patterns"]
        for word in reserved + types:
            self.assertIn(word, in_vim)
            self.assertTrue(any(re.fullmatch(r.get("match", ""), word) for r in rules), word)
