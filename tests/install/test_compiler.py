import os
import shutil
import subprocess

import pytest

from harness.relay import ROOT


@pytest.mark.parametrize("compiler, expected", [
    ("{gcc} -U__GNUC__ -D__GNUC__=15", "is version"), ("absent-compiler", "was not found")])
def test_make_stops_with_a_message_without_gcc_16(tmp_path, compiler, expected):
    gcc = os.environ.get("CC") or shutil.which("gcc-16") or "gcc"
    result = subprocess.run(["make", f"BUILD={tmp_path}", f"CC={compiler.format(gcc=gcc)}"],
                            cwd=ROOT, env={"PATH": os.environ["PATH"]}, capture_output=True,
                            text=True)
    assert result.returncode != 0 and list(tmp_path.iterdir()) == []
    assert "requires GCC 16" in result.stderr and expected in result.stderr
