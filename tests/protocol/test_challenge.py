import string
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cardprobe.protocol.challenge import Challenge, challenge_header, parse_challenges

TOKENS = st.text(string.ascii_lowercase + "0_-.", min_size=1, max_size=5)
VALUES = TOKENS | st.text('ab ,="\\\t/é', max_size=8)
CHALLENGES = st.lists(
    st.builds(Challenge, TOKENS, st.dictionaries(TOKENS, VALUES, max_size=3)),
    min_size=1,
    max_size=3,
)


def written(challenge, terse):
    def parameter(name, value):
        if terse and value.isalnum():
            return f"{name.upper()}={value}"
        return name + ' = "' + value.replace("\\", "\\\\").replace('"', '\\"') + '"'

    parameters = [parameter(*pair) for pair in challenge.parameters.items()]
    return f"{challenge.scheme.title()} {(',' if terse else ' , ').join(parameters)}".strip()


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("Negotiate YWJj==, Bearer", [("negotiate", {}), ("bearer", {})]),
        ("Negotiate YWJj, Bearer", [("negotiate", {}), ("bearer", {})]),
        ('Basic realm="a, Bearer b=c"', [("basic", {"realm": "a, Bearer b=c"})]),
        ("Bearer a=https://h/p?q=1, b=2", [("bearer", {"a": "https://h/p?q=1", "b": "2"})]),
        ('Bearer a="1" b="2" a="3"', [("bearer", {"a": "1", "b": "2"})]),
        (',, Bearer a="unclosed', [("bearer", {"a": "unclosed"})]),
        ('realm="no scheme"', []),
    ],
)
def test_headers_as_servers_write_them(header, expected):
    assert parse_challenges(header) == [Challenge(*challenge) for challenge in expected]


@given(CHALLENGES, st.booleans())
def test_challenges_read_back_in_one_header_or_in_several(challenges, terse):
    values = [written(challenge, terse) for challenge in challenges]
    headers = {f"x-{n}-www-authenticate": value for n, value in enumerate(values)}
    assert parse_challenges(challenge_header(headers)) == challenges
    assert [each for value in values for each in parse_challenges(value)] == challenges


@given(st.text() | st.text('aB ,="\\'))
def test_any_text_gives_schemes_in_lower_case(header):
    assert all(c.scheme and c.scheme == c.scheme.lower() for c in parse_challenges(header))


@pytest.mark.parametrize("unit", ["a", " ", "a ", "a=", 'a="', "\\", '"\\', ",", "a= ,"])
def test_hostile_headers_take_linear_time(unit):
    started = time.process_time()
    for opening in "Bearer a", 'Bearer a="':
        assert parse_challenges(opening + unit * (100_000 // len(unit)))[0].scheme == "bearer"
    assert time.process_time() - started < 1
