import json
import os
import re
import subprocess
import urllib.error
import urllib.request

import pytest

from harness.relay import BINARY, ENVIRONMENT, ROOT, TIMEOUT_S

SCRIPT = ROOT / "install/demo/dashboard.sh"


def test_without_a_terminal_it_leaves_the_history_and_does_not_wait(tmp_path):
    reader, never_written = os.pipe()
    output = subprocess.run([SCRIPT, BINARY, tmp_path], env=ENVIRONMENT, stdin=reader,
                            timeout=TIMEOUT_S, capture_output=True, text=True, check=True).stdout
    os.close(reader)
    os.close(never_written)
    assert f"-c {tmp_path}/demo.conf run" in output
    status = json.loads(subprocess.check_output(
        [BINARY, "-c", tmp_path / "demo.conf", "status", "--json"], env=ENVIRONMENT))
    assert (status["runs"], status["open_runs"], status["running"]) == (287, 2, False)
    assert {(each["package"], each["kind"]) for each in status["incidents"]
            if each["kind"] != "late"} == {
        ("SalesETL", "failed"), ("WebOrders", "anomaly"), ("SalesCube", "hung")}


def test_on_a_terminal_it_serves_the_dashboard_until_enter(tmp_path):
    master, slave = os.openpty()
    with subprocess.Popen([SCRIPT, BINARY, tmp_path], env=ENVIRONMENT, stdin=slave, stdout=slave,
                          stderr=slave) as demo, open(master, "r+b", buffering=0) as terminal:
        os.close(slave)
        seen = b""
        while b"Press Enter" not in seen:
            seen += terminal.read(65536)
        url = re.search(r"http://127\S+", seen.decode())[0]
        with urllib.request.urlopen(url) as page:
            assert b"etlrelay" in page.read()
        terminal.write(b"\n")
        assert demo.wait(TIMEOUT_S) == 0
    with pytest.raises(urllib.error.URLError):
        urllib.request.urlopen(url)
