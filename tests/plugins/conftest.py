import shutil
import subprocess
import sys

import pytest

from sear.plugins.registry import degradations


@pytest.fixture
def pip_install(tmp_path_factory, monkeypatch):
    """Installs plugins for one test, from copies, since a build leaves files behind."""

    def install(*folders):
        site, sources = tmp_path_factory.mktemp("site"), tmp_path_factory.mktemp("sources")
        copies = [shutil.copytree(folder, sources / folder.name) for folder in folders]
        pip = [sys.executable, "-m", "pip", "install", "--no-index", "--no-build-isolation", "--target", site]
        subprocess.run([*pip, *copies], check=True, capture_output=True)
        monkeypatch.syspath_prepend(site)
        degradations.cache_clear()

    yield install
    degradations.cache_clear()
