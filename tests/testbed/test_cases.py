import json
from pathlib import Path

import pytest

from cardprobe.testbed.cases import scripted_cases

ORIGINAL = Path(__file__).parents[3] / "shared" / "cases" / "exchanges.json"


@pytest.mark.skipif(
    not ORIGINAL.exists(), reason="the original cases are not beside the repository"
)
def test_packaged_cases_equal_the_original():
    assert scripted_cases() == json.loads(ORIGINAL.read_bytes())


def test_every_case_has_a_reserved_host_of_its_own():
    hosts = [case["url"].split("/")[2] for case in scripted_cases()]
    assert len(set(hosts)) == len(hosts)
    assert all(host.endswith(".example") for host in hosts)
