"""Tab, in the three shells."""

import re

from support import BUILD, ROOT, TlcTest

SCRIPTS = ROOT / "packaging/completion"
OFFERS = {
    "tlc re": ["reduce"],
    "tlc test --exp": ["--expect"],
    "tlc run --exp": ["--explain"],
    "tlc linear.tl -t t": ["tensix"],
    "tlc linear.tl --chip=b": ["blackhole"],
    "tlc linear.tl --emit t": ["tl"],
    "tlc linear.tl --skip vec": ["vectorize"],
    "tlc linear.tl -t tensix --after conf": ["configure"],
    "tlc run linear.tl -e l": ["linear"],
    "tlc bench li": ["linear.tl"],
    "tlc run linear.tl --in li": ["linear.safetensors"],
}
BASH = """source "$1"; read -ra COMP_WORDS <<<"${2//=/ = }"; COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
_tlc tlc "${COMP_WORDS[-1]}"; printf '%s\\n' "${COMPREPLY[@]}"
"""
FISH = "source $argv[1]; complete --do-complete $argv[2]"
# zsh completes only on a terminal. Each line is typed with a tab, and then echoed.
ZSH = """zmodload zsh/zpty; zpty shell zsh -f -i
zpty -w shell "PS1=; autoload compinit; compinit -uD; _tlc() { source ${(q)1} }; compdef _tlc tlc"
shift; for line; do zpty -w shell "$line"$'\\t\\C-a''print -r -- GOT:'; done
zpty -w shell exit; zpty -r shell
"""


class Completion(TlcTest):
    def shell(self, *words):
        self.write("linear.safetensors", "")
        return self.command(*words, PATH=f"{BUILD}/bin:/usr/bin:/bin", HOME=str(self.folder)).stdout

    def test_bash(self):
        for line, expected in OFFERS.items():
            offers = self.shell("bash", "-c", BASH, "bash", SCRIPTS / "tlc.bash", line)
            self.assertEqual(offers.split(), expected, line)

    def test_fish(self):
        for line, expected in OFFERS.items():
            offers = self.shell("fish", "--no-config", "-c", FISH, SCRIPTS / "tlc.fish", line)
            words = [re.split("[\t]", offer)[0].split("=")[-1] for offer in offers.splitlines()]
            self.assertEqual(words[:1], expected, line)

    def test_zsh(self):
        screen = self.shell("zsh", "-f", "-c", ZSH, "zsh", SCRIPTS / "tlc.zsh", *OFFERS)
        for line, (word,) in OFFERS.items():
            self.assertIn("GOT:" + re.sub(r"[^ =]*$", word, line, count=1), screen)

    def test_every_option_of_each_help_is_offered(self):
        commands = re.findall(r"^  ([a-z]+) ", self.tlc("--help"), re.MULTILINE)
        offered = re.findall(r"^(\w+)\t", self.tlc("complete", "--", ""), re.MULTILINE)
        self.assertEqual(offered, commands)
        for command in commands:
            forms = re.findall(r"^  (-\S+(?: --\S+)?)", self.tlc(command, "--help"), re.MULTILINE)
            offers = self.tlc("complete", "--", command, "-").splitlines()[1:]
            self.assertEqual(
                [offer.split("\t")[0] for offer in offers], " ".join(forms).replace(",", "").split()
            )
