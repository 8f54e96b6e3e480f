import pytest

from cardprobe.core.maintenance import parse_windows
from cardprobe.core.text import epoch_of

URL = "https://a.example/mcp"


@pytest.mark.parametrize(
    ("window", "inside", "outside"),
    [
        ("2:00-4:00", "2027-01-05T02:00", "2027-01-05T04:00"),
        ("Sunday 23:00-01:00", "2027-01-04T00:59", "2027-01-03T00:59"),
        ("sun 23:00-01:00", "2027-01-03T23:00", "2027-01-04T23:00"),
        ("fri-mon 00:00-24:00", "2027-01-04T23:59", "2027-01-05T00:00"),
        ("sat, sun 02:00-03:00 UTC", "2027-01-02T02:30", "2027-01-01T02:30"),
        ("daily 02:00-03:00 Europe/Berlin", "2027-01-05T01:30", "2027-07-05T01:30"),
        ("mon 08:00-09:00 Asia/Tokyo", "2027-01-03T23:30", "2027-01-04T08:30"),
        ("2027-01-05T22:00/2027-01-06T02:00", "2027-01-06T01:59", "2027-01-12T23:00"),
        ("2027-01-05 22:00/2027-01-06 02:00 Asia/Tokyo", "2027-01-05T13:00", "2027-01-05T22:00"),
        ("2027-01-05T22:00+01:00/2027-01-05T23:00Z", "2027-01-05T21:00", "2027-01-05T23:00"),
    ],
)
def test_when_a_window_is_open(window, inside, outside):
    (parsed,) = parse_windows(window)
    assert parsed.covers("a.example", URL, epoch_of(f"{inside}Z"))
    assert not parsed.covers("a.example", URL, epoch_of(f"{outside}Z"))


def test_whom_a_window_is_for():
    targets = ["A.example", "b.example,a.example", f"b.example, {URL}", "b.example", f"{URL}2"]
    windows = parse_windows(";\r\n".join(f"00:00-24:00 for {target}" for target in targets))
    assert [w.covers("a.example", URL, 0) for w in windows] == [True, True, True, False, False]


@pytest.mark.parametrize(
    ("window", "cause"),
    [
        ("tonight", "such as 'sun"),
        ("son 02:00-03:00", "days"),
        ("02:00-25:00", "times from"),
        ("2:00-02:00", "two different times"),
        ("02:00-03:00 a.example", "`for` before"),
        ("02:00-03:00 Europe", "time zone"),
        ("02:00-03:00 for *.example", "whole host names"),
        ("2027-02-30T00:00/2027-03-01T00:00", "that exist"),
        ("2027-01-02T00:00/2027-01-01T00:00", "end after"),
    ],
)
def test_a_bad_window_is_refused_with_its_cause(window, cause):
    with pytest.raises(ValueError, match=cause):
        parse_windows(window)
