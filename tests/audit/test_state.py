"""The state file, and the samples of the first formats. Never remake a sample: add one."""

import json

import pytest

from cardprobe.audit import judging
from cardprobe.audit.state import read_state, write_state
from cardprobe.core.errors import InputError
from cardprobe.engine.storage.log_format import fields_of
from cardprobe.engine.storage.log_tree import MemoryTree
from tests.harness import ROOT

SAMPLES = ROOT / "fixtures" / "audit"
SAVED = (SAMPLES / "state-1.json").read_text()
URL = "https://status.example/mcp"


def test_the_samples_of_format_1_open_and_agree(tmp_path):
    state = read_state(SAMPLES / "state-1.json", URL)
    served = json.loads((SAMPLES / "log-1.json").read_text())
    tree = MemoryTree()
    tree.append_entries(entry["leaf"] for entry in served["entries"])
    assert (state.checkpoint.size, state.checkpoint.root) == (5, tree.get_root())
    leaves = [judging.read_leaf(entry["leaf"]) for entry in served["entries"]]
    assert [leaf.type for leaf in leaves] == ["event", "event", "event", "correction", "erasure"]
    opening, fields = served["entries"][2]["opening"], fields_of(served["event"])
    assert judging.opens(leaves[2], opening)
    assert judging.edited_fields(leaves[2], opening, fields) == []
    assert judging.edited_fields(leaves[2], opening, fields | {"/to": "open"}) == ["/to"]
    owed = judging.exchanges_owed(opening)
    assert owed and judging.exchanges_match(owed, served["exchanges"])
    write_state(tmp_path / "state", state)
    assert (tmp_path / "state").read_text() == SAVED


def test_a_state_that_an_editor_saved_is_the_same(tmp_path):
    (tmp_path / "state").write_text(SAVED, "utf-8-sig", newline="\r\n")
    assert read_state(tmp_path / "state", URL) == read_state(SAMPLES / "state-1.json", URL)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "damaged"),
        ("[]", "damaged"),
        (SAVED[:-20], "damaged"),
        (SAVED.replace("\\n5\\n", "\\n4\\n"), "damaged"),
        (SAVED.replace('"format": 1', '"format": 2'), "newer"),
        (SAVED.replace("status.example", "other.example"), "is the state of https://other"),
    ],
    ids=lambda value: value[:7],
)
def test_any_other_state_is_refused(tmp_path, text, said):
    (tmp_path / "state").write_text(text)
    with pytest.raises(InputError, match=said):
        read_state(tmp_path / "state", URL)
