import shutil

import pytest

from multimon_core.api import Multimon
from support.pictures import OWN_MODEL


@pytest.fixture
def indexed(indexed_db, db):
    shutil.copy(indexed_db, db)
    with Multimon(db=db, llm="none") as opened:
        yield opened


@pytest.fixture
def own_model(tmp_path):
    (tmp_path / "mine.py").write_text(OWN_MODEL)
    return f"python:{tmp_path / 'mine.py'}:look"
