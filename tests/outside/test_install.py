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
