"""A file in a folder's place makes it unwritable, even for root."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = """
from bmm.kernels.compiling import kernel

@kernel
def double(x):
    return 2 * x

print(double(21), len(double.stats.cache_hits))
"""


@pytest.mark.parametrize(("home_is_writable", "second_run"), [(True, "42 1"), (False, "42 0")])
def test_kernels_of_a_read_only_install_are_cached_at_home_or_else_just_run(tmp_path, home_is_writable, second_run):
    (tmp_path / "script.py").write_text(SCRIPT)
    (tmp_path / "__pycache__").touch()
    if not home_is_writable:
        (tmp_path / "home").touch()
    environment = {name: value for name, value in os.environ.items() if "CACHE" not in name}
    environment |= {"HOME": str(tmp_path / "home"), "PYTHONPATH": str(Path(__file__).parents[2])}
    runs = [subprocess.check_output([sys.executable, tmp_path / "script.py"], env=environment) for _ in range(2)]
    assert [run.decode().strip() for run in runs] == ["42 0", second_run]
