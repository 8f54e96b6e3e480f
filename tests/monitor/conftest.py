import pytest

from tests.monitor.watcher import Watcher


@pytest.fixture
def new_watcher(bed, tmp_path):
    made = []

    def create(name="ledger", **options):
        made.append(Watcher(bed, tmp_path / f"{name}.sqlite", **options))
        return made[-1]

    yield create
    for watcher in made:
        watcher.close()


@pytest.fixture
def watcher(new_watcher):
    return new_watcher()
