"""How CPU time and memory grow with a trajectory, a bag and a log: REINS_BIN=target/release/reins python3 benches/growth.py"""

import json
import resource
import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parent.parent / "tests/outside"))

from foreign_bags import write_circles, write_sweeps
from harness import REINS, Server
from weighed import weighed


def write_log(folder: Path, calls: int) -> Path:
    """A real server's log, with its one call made ten times a second."""
    folder.mkdir()
    server = Server(folder).start("--go")
    assert server.tool("steer", angle=0)["ok"]
    server.end()
    lines = server.audit()
    (number,) = (line["id"] for line in lines if line["event"] == "call")
    call = [line for line in lines if line.get("id") == number]
    again = [line | {"id": number + index, "t": line["t"] + index / 10} for index in range(calls) for line in call]
    log = folder / "long.jsonl"
    log.write_text("".join(json.dumps(line) + "\n" for line in lines[: lines.index(call[0])] + again))
    return log


def cost(command: str, path: Path, count: int) -> str:
    """`count` is how many motions the command must find."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    output, _, mib = weighed([REINS, command, path])
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    assert (json.loads(output)["accepted"] if command == "replay" else output.count(b"steer angle=")) == count
    return f"{after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime:.2f} s, {mib:.1f} MiB"


print("| input | once | ten times |\n|---|---|---|")
with tempfile.TemporaryDirectory() as scratch:
    rows: dict[str, list[str]] = {}
    for size in [1000, 10_000]:
        sweep, log = write_sweeps(Path(scratch, f"arm{size}"), [size]), write_log(Path(scratch, f"log{size}"), size)
        for name, measured in {
            "`replay` of a trajectory of 1,000 points": cost("replay", sweep, 1),
            "`replay` of a bag of 1,000 `cmd_vel`": cost(
                "replay", write_circles(Path(scratch, f"car{size}"), size, 20), size
            ),
            "`replay` of a log of 1,000 calls": cost("replay", log, size),
            "`log` of the same": cost("log", log, size),
        }.items():
            rows.setdefault(name, []).append(measured)
for name, costs in rows.items():
    print(f"| {name} | {' | '.join(costs)} |")
