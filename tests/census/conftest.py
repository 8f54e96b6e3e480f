import pytest

from tests.census.census import Census


@pytest.fixture
def census(tmp_path):
    made = Census(tmp_path / "ledger.sqlite")
    yield made
    made.ledger.close()
