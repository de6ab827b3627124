"""How fast `reins replay` runs, and in how much memory: python3 benches/replay.py target/release/reins"""

import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.append(str(ROOT / "tests/outside"))

from foreign_bags import write_circles
from weighed import weighed_replay

RATE = 20


def show(name: str, bag: Path) -> None:
    report, seconds, mib = weighed_replay(Path(sys.argv[1]).resolve(), bag)
    assert report["ok"], report
    size = sum(file.stat().st_size for file in bag.iterdir()) / 2**20
    speed = report["seconds"] / seconds
    print(
        f"| {name} | {report['seconds']:.0f} s | {size:.1f} MiB | {report['accepted']} | {speed:.0f}x | {mib:.1f} MiB |"
    )


print("| bag | length | size | accepted | speed | memory |\n|---|---|---|---|---|---|")
with tempfile.TemporaryDirectory() as scratch:
    for storage in ["MCAP", "SQLITE3"]:
        for minutes in [6, 60]:
            folder = Path(scratch, f"{storage}-{minutes}")
            show(f"cmd_vel, {storage.lower()}", write_circles(folder, minutes * 60 * RATE, RATE, storage))
for recording in sorted(ROOT.glob("tests/recordings/*/metadata.yaml")):
    show(recording.parent.name, recording.parent)
