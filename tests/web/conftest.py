from contextlib import closing

import pytest

from tests.web.ledgers import Filling, serving, site_for


@pytest.fixture(scope="session")
def service():
    with serving(site_for(None)) as client:
        yield client


@pytest.fixture
def filling(tmp_path):
    made = Filling(tmp_path / "ledger.sqlite")
    with closing(made.ledger):
        yield made


@pytest.fixture
def web(service, filling):
    service.app.state.site = site_for(filling.path)
    return service
