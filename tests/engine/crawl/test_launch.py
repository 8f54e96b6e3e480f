import subprocess
import sys

import pytest

SCRIPT = """
import gc
from cardprobe.engine.crawl.launch import Launcher, project_settings
Launcher(project_settings({}))
gc.collect()
"""


@pytest.mark.slow
def test_no_event_loop_is_dropped_while_open():
    command = [sys.executable, "-W", "always::ResourceWarning", "-c", SCRIPT]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (0, "")
