"""For pip: builds tlc with make, and puts a whole installation inside the package."""

import os
import shutil
import subprocess
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

PACKAGE = "lib/python3/dist-packages/tlc"


class Installation(BuildHookInterface):  # type: ignore[misc]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            raise SystemExit(
                "tlc: error: to work on the package, run make and set PYTHONPATH to "
                f"build/{os.path.dirname(PACKAGE)}"
            )
        self.stage = tempfile.TemporaryDirectory()
        prefix, package = Path(self.stage.name, "prefix"), Path(self.stage.name, "tlc")
        has_outer_make = "MAKELEVEL" in os.environ
        command = ["make", "-s", "python", "install-strip", "DESTDIR=", f"PREFIX={prefix}"]
        command += [] if has_outer_make else [f"-j{len(os.sched_getaffinity(0))}"]
        command += [f"BUILD={os.environ.get('TLC_BUILD', 'build')}"]
        command += [f"PYTHON_INCLUDE={sysconfig.get_path('include')}"]
        if subprocess.run(command, cwd=self.root, check=False).returncode:
            raise SystemExit("tlc: error: make failed; ./setup installs what it needs on Debian")

        (prefix / PACKAGE).rename(package)
        shutil.rmtree(prefix / "lib/python3")
        (prefix / "share/tl/installed-files").unlink()
        prefix.rename(package / "prefix")
        build_data["force_include"][str(package)] = "tlc"
        build_data["pure_python"] = False
        build_data["tag"] = "cp311-abi3-" + sysconfig.get_platform().replace("-", "_")

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.stage.cleanup()
