"""A wheel, installed by pip, works by itself."""

import os
import sys

from package_support import PackageTest
from support import BUILD, ROOT
from test_install import VARIABLES


class Wheel(PackageTest):
    def test_pip_install(self):
        # `-o all` takes the build as it stands. make reads no -o from its environment.
        (self.folder.parent / "make").write_text('#!/bin/sh\nexec /usr/bin/make -o all "$@"\n')
        (self.folder.parent / "make").chmod(0o755)
        offline = "--quiet", "--no-index", "--no-deps", "--no-cache-dir"
        self.command(
            *(sys.executable, "-m", "pip", "wheel", *offline, "--no-build-isolation", ROOT),
            TLC_BUILD=os.path.relpath(BUILD, ROOT),
            PATH=f"{self.folder.parent}:{os.environ['PATH']}",
            **VARIABLES,
        )
        (wheel,) = self.folder.glob("tlc-*-cp311-abi3-linux_*.whl")
        # pip's launchers cannot lie under a name with a quotation mark.
        script = ROOT / "test/packaging/try-pip.sh"
        self.command(script, sys.executable, *offline, wheel, TMPDIR=str(self.folder.parent))
