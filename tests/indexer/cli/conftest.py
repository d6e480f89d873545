from functools import partial

import pytest

from tests.made_up import picdex


@pytest.fixture
def run(tmp_path, monkeypatch):
    """The command, in an empty folder."""
    monkeypatch.setenv("PICDEX_SCRATCH", str(tmp_path / "scratch"))
    return partial(picdex, cwd=tmp_path)
