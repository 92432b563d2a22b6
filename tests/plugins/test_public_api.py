import pytest

import sear.imaging
import sear.models
from tests.plugins.public_api import private_imports

PUBLIC = ["sear", "sear.imaging", "sear.models"]


@pytest.mark.parametrize(
    ("line", "private"),
    [
        ("from sear import Tool", False),
        ("import sear.imaging", False),
        ("from sear.models import read_weights", False),
        ("from sear import restorer", True),
        ("from sear.imaging.proxy import luma", True),
        ("from sear.models import installed", True),
        ("def late():\n    import sear.execution.runner", True),
        ("from sear_tools.filters import box", True),
    ],
)
def test_the_import_check_tells_private_from_public(tmp_path, monkeypatch, pytestconfig, line, private):
    monkeypatch.chdir(pytestconfig.rootpath)
    (tmp_path / "plugin.py").write_text(line)
    assert len(private_imports(tmp_path, PUBLIC)) == private


@pytest.mark.parametrize("module", [sear.imaging, sear.models])
def test_each_public_helper_exists(module):
    assert [name for name in module.__all__ if not callable(getattr(module, name))] == []
