"""What scripts/run installs, as a user meets it."""

import os
import subprocess
from pathlib import Path

import pytest


@pytest.mark.parametrize("program", ["reins", "reins-agent"])
def test_a_program_starts_in_an_empty_environment(program: str) -> None:
    path = Path(os.environ["REINS_BIN"]).with_name(program)
    done = subprocess.run([path, "--help"], env={}, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert "stop" in done.stdout


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("reins se", ["serve"]),
        ("reins calibrate ca", ["car", "camera"]),
        ("reins-agent se", []),
        ("reins-agent drive-d", ["drive-distance"]),
        ("reins-agent drive-distance --direction b", ["backward"]),
        ("reins-agent move --sp", ["--speed-dps"]),
    ],
)
def test_bash_completes_both_programs(line: str, offered: list[str]) -> None:
    script = """
        eval "$("$REINS_BIN" completions bash)"
        COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        [[ $(complete -p "$1") =~ -F\\ ([^ ]+) ]]
        "${BASH_REMATCH[1]}" "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
        echo "${COMPREPLY[@]}"
    """
    done = subprocess.run(["bash", "-c", script, "bash", *line.split()], capture_output=True, text=True, check=True)
    assert (done.stdout.split(), done.stderr) == (offered, "")
