"""Runs a command, and measures it."""

import json
import re
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any


def weighed(command: list[str | Path]) -> tuple[bytes, float, float]:
    """Its output, the seconds that it took, and the most memory that it used, in MiB."""
    with tempfile.TemporaryFile() as output:
        began, most_kib = time.monotonic(), 0
        process = subprocess.Popen(command, stdout=output)
        # The peak that wait4 gives would include this process's own memory.
        while process.poll() is None:
            found = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())
            most_kib = int(found[1]) if found else most_kib
            time.sleep(0.005)
        seconds = time.monotonic() - began
        output.seek(0)
        return output.read(), seconds, most_kib / 1024


def weighed_replay(reins: Path, bag: Path) -> tuple[dict[str, Any], float, float]:
    report, seconds, mib = weighed([reins, "replay", bag])
    return json.loads(report), seconds, mib
