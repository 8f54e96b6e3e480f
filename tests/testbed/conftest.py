import pytest
import pytest_twisted
from twisted.internet.defer import ensureDeferred

from cardprobe.testbed.bed import Testbed


@pytest.fixture
def bed():
    started = Testbed()
    started.start()
    yield started
    pytest_twisted.blockon(ensureDeferred(started.stop()))
