"""Runs `reins replay`, and measures it."""

import json
import re
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any


def weighed_replay(reins: Path, bag: Path) -> tuple[dict[str, Any], float, float]:
    """The report, the seconds that it took, and the most memory that it used, in MiB."""
    with tempfile.TemporaryFile() as report:
        began, most_kib = time.monotonic(), 0
        process = subprocess.Popen([reins, "replay", bag], stdout=report)
        # The peak that wait4 gives would include this process's own memory.
        while process.poll() is None:
            found = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())
            most_kib = int(found[1]) if found else most_kib
            time.sleep(0.005)
        seconds = time.monotonic() - began
        report.seek(0)
        return json.load(report), seconds, most_kib / 1024
