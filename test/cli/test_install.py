"""make install, uninstall, deb and dist."""

import os
import re
import shutil
import tarfile
import unittest
from pathlib import Path

from support import BUILD, ROOT, TlcTest

TRY = ROOT / "test/packaging/try.sh"
# A path into the checkout, but for where a build that counts its lines writes them.
CHECKOUT = re.compile(re.escape(f"{ROOT}/".encode()) + rb"(?![^\0]*\.gcda\0)")
# The outer make's variables, without its options. `-o all` takes the build as it stands.
VARIABLES = {"MAKEFLAGS": "".join(os.environ.get("MAKEFLAGS", "").partition(" -- ")[1:])}
MAKE = "make", "-s", "-C", ROOT, "-o", "all", f"BUILD={os.path.relpath(BUILD, ROOT)}"


class Install(TlcTest):
    def make(self, *words, **env):
        return self.command(*MAKE, *words, **VARIABLES, **env).stdout.strip()

    def fails(self, message, *words):
        before = self.snapshot()
        outcome = self.attempt(*MAKE, *words, **VARIABLES)
        self.assertNotEqual(outcome.returncode, 0)
        self.assertIn(message, outcome.stderr)
        self.assertEqual(self.snapshot(), before)

    def test_a_moved_installation_needs_no_checkout(self):
        self.make("install-strip", f"DESTDIR={self.folder}/stage", "PREFIX=/opt/tlc")
        moved = (self.folder / "stage/opt/tlc").rename(self.folder.parent / "moved é")
        for path in moved.rglob("*"):
            self.assertFalse(path.is_symlink(), path)
            self.assertEqual(path.stat().st_mode & 0o066, 0o044, path)
            self.assertFalse(path.is_file() and CHECKOUT.search(path.read_bytes()), path)
        self.assertIn(".TH", (moved / "share/man/man1/tlc.1").read_text())
        self.command(TRY, moved, "cpu", "c", "tensix")

    def test_upgrading_and_uninstalling_spare_what_is_not_ours(self):
        prefix = self.folder / ".local"
        for folder in "bin", "include", "lib", "share":
            (prefix / folder).mkdir(parents=True)
        self.write(".local/bin/other", "kept")
        before, where = self.snapshot(), {"HOME": str(self.folder)}
        self.make("install", "PREFIX=~/.local", **where)
        self.write(".local/include/tl_old.h", "from an earlier version")
        with (prefix / "share/tl/installed-files").open("a") as listed:
            listed.write("include/tl_old.h\n")
        self.make("install", "PREFIX=~/.local", **where)
        self.assertFalse((prefix / "include/tl_old.h").exists())
        version = self.command(
            "pkg-config", "--modversion", "tl", PKG_CONFIG_PATH=".local/lib/pkgconfig"
        )
        self.assertEqual(
            self.command(prefix / "bin/tlc", "--version").stdout, f"tlc {version.stdout}"
        )
        self.make("uninstall", "PREFIX=~/.local", **where)
        self.assertEqual(self.snapshot(), before)

    def test_refusals(self):
        here = f"PREFIX={self.folder}"
        self.fails("absolute path", "install", "PREFIX=usr", f"DESTDIR={self.folder}/")
        self.fails("not installed", "uninstall", here)
        self.write("lib", "a file in the way")
        self.fails("cannot write into", "install", here)
        (self.folder / "share/tl").mkdir(parents=True)
        self.write("share/tl/installed-files", "tlc installed files, version 2\nlinear.tl\n")
        self.fails("version 1", "uninstall", here)
        self.write(
            "share/tl/installed-files", "tlc installed files, version 1\nshare/../scale.tl\n"
        )
        self.fails("outside", "uninstall", here)

    @unittest.skipUnless(shutil.which("dpkg-shlibdeps"), "needs Debian")
    def test_debian_package(self):
        package = Path(self.make("deb", DPKG_DEB_COMPRESSOR_TYPE="none"))
        self.addCleanup(package.unlink)
        depends = self.command("dpkg-deb", "--field", package, "Depends").stdout.strip()
        self.assertRegex(depends, r"libc6 \(>= .*libcjson-dev")
        self.write("control", "Source: user\n\nPackage: user\nArchitecture: any\n")
        self.command("dpkg-checkbuilddeps", "-d", depends, "control")
        self.command("dpkg-deb", "--extract", package, "../root")
        self.command(TRY, "../root/usr", "cpu")

    @unittest.skipUnless((ROOT / ".git").exists(), "needs a git checkout")
    def test_dist(self):
        with tarfile.open(ROOT / self.make("dist")) as archive:
            names = {re.sub(r"^tlc-[\d.]+/", "", name) for name in archive.getnames()}
        self.assertLessEqual({"Makefile", "setup", "LICENSE", "lang/grammar.y"}, names)
        self.assertNotIn("build", names)
