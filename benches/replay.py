"""How fast `reins replay` runs, and in how much memory: python3 benches/replay.py target/release/reins

Exits 1 if a bag of minutes is too slow, or one ten times as long takes more memory.
"""

import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.append(str(ROOT / "tests/outside"))

from foreign_bags import write_circles
from weighed import weighed_replay

RATE = 20
LEAST_SPEED = 100
MOST_GROWTH = 1.1


def show(name: str, bag: Path) -> tuple[float, float]:
    """Prints its row, and gives its speed and its memory."""
    report, seconds, mib = weighed_replay(Path(sys.argv[1]).resolve(), bag)
    assert report["ok"], report
    size = sum(file.stat().st_size for file in bag.iterdir()) / 2**20
    speed = report["seconds"] / seconds
    print(
        f"| {name} | {report['seconds']:.0f} s | {size:.1f} MiB | {report['accepted']} | {speed:.0f}x | {mib:.1f} MiB |"
    )
    return speed, mib


met = True
print("| bag | length | size | accepted | speed | memory |\n|---|---|---|---|---|---|")
with tempfile.TemporaryDirectory() as scratch:
    for storage in ["MCAP", "SQLITE3"]:
        bags = [
            write_circles(Path(scratch, f"{storage}-{minutes}"), minutes * 60 * RATE, RATE, storage)
            for minutes in [6, 60]
        ]
        speeds, (short_mib, long_mib) = zip(*(show(f"cmd_vel, {storage.lower()}", bag) for bag in bags), strict=True)
        met &= min(speeds) >= LEAST_SPEED and long_mib <= MOST_GROWTH * short_mib
for recording in sorted(ROOT.glob("tests/recordings/*/metadata.yaml")):
    show(recording.parent.name, recording.parent)
sys.exit(not met)
