"""What the package's tests share: a current folder with an awkward name, and a cache inside it."""

import contextlib
import os
from unittest import mock

from support import TlcTest


class PackageTest(TlcTest):
    def setUp(self) -> None:
        super().setUp()
        self.cache = self.folder / "ca che"
        self.enterContext(contextlib.chdir(self.folder))
        self.enterContext(mock.patch.dict(os.environ, TLC_CACHE_DIR=str(self.cache)))

    def entries(self) -> list[str]:
        return sorted(path.name for path in self.cache.glob("*/*"))
