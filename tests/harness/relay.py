"""Drives the real binary in a folder of its own."""

import contextlib
import json
import os
import pathlib
import re
import signal
import subprocess
import time

ROOT = pathlib.Path(__file__).resolve().parents[2]
BINARY = (ROOT / os.environ.get("ETLRELAY", "build/etlrelay")).resolve()
SANITIZER_EXIT = 99
# Bounds every wait for something that must happen. It exceeds the relay's longest backoff, 60 s,
# by enough that only a defect reaches it.
TIMEOUT_S = 180
ENVIRONMENT = {
    "PATH": os.defpath, "TZ": "UTC", "G_DEBUG": "fatal-criticals", "G_SLICE": "always-malloc",
    # For a leak's whole stack, set ASAN_OPTIONS=fast_unwind_on_malloc=0; it doubles the run time.
    "ASAN_OPTIONS": f"exitcode={SANITIZER_EXIT}:{os.environ.get('ASAN_OPTIONS', '')}",
    "UBSAN_OPTIONS": f"exitcode={SANITIZER_EXIT}:print_stacktrace=1",
}

NULL_ERROR = (
    "SSIS Error Code DTS_E_OLEDBERROR.  An OLE DB error has occurred. Error code: 0x80040E2F.\r\n"
    'An OLE DB record is available.  Source: "Microsoft OLE DB Driver for SQL Server"  '
    "Hresult: 0x80040E2F  Description: \"Cannot insert the value NULL into column 'customer_name', "
    "table 'ETL_Portfolio.dbo.sales_clean'; column does not allow nulls. INSERT fails.\".")


def event(kind, run="run-1", package="SalesETL", **fields):
    return {"kind": kind, "execution_id": run, "package": package, **fields}


def failed_run(run="run-1", message=NULL_ERROR, package="SalesETL", task="Load"):
    return [event("error", run, package, task=task, message=message),
            event("run_finished", run, package)]


def wait_for(condition, seconds=TIMEOUT_S):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"the condition is still false after {seconds} s"
        time.sleep(0.01)
    return value


class Relay:
    def __init__(self, folder):
        self.folder = pathlib.Path(folder)
        self.config = self.folder / "etlrelay.conf"
        self.spool = self.folder / "spool.db"
        self.log = self.folder / "service.log"
        self.environment = dict(ENVIRONMENT)
        self.sections = {}
        self.section("relay", spool=self.spool, name="etl01")

    def section(self, header, **settings):
        """Adds to a section and rewrites the file. None removes a setting."""
        self.sections.setdefault(header, {}).update(settings)
        self.config.write_text("".join(
            f"[{name}]\n" + "".join(f"{k} = {v}\n" for k, v in values.items() if v is not None)
            for name, values in self.sections.items()))

    def set_clock(self, moment):
        """Later commands start at this datetime. Their steady clock stays real."""
        [library] = pathlib.Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1")
        self.environment.update(
            LD_PRELOAD=str(library), FAKETIME=f"{moment.timestamp() - time.time():+.3f}",
            FAKETIME_DONT_FAKE_MONOTONIC="1", FAKETIME_FORCE_MONOTONIC_FIX="0",
            ASAN_OPTIONS=ENVIRONMENT["ASAN_OPTIONS"] + ":verify_asan_link_order=0")

    def command(self, *arguments):
        return [BINARY, "-c", self.config, *arguments]

    def run(self, *arguments, stdin=b"", expect=0):
        result = subprocess.run(
            self.command(*arguments), input=stdin.encode() if isinstance(stdin, str) else stdin,
            env=self.environment, capture_output=True, timeout=TIMEOUT_S)
        result.stdout, result.stderr = result.stdout.decode(), result.stderr.decode()
        assert result.returncode == expect, f"exit {result.returncode}: {result.stderr}"
        return result

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--json", **options).stdout)

    def emit(self, *events):
        self.run("emit", stdin="".join(json.dumps(each) + "\n" for each in events))

    def once(self, *events, expect=0):
        if events:
            self.emit(*events)
        return self.run("run", "--once", expect=expect)

    @contextlib.contextmanager
    def service(self):
        """Runs until the block ends, and must then stop cleanly unless the test killed it."""
        with self.log.open("w") as log:
            process = subprocess.Popen(self.command("run"), env=self.environment,
                                       stdout=log, stderr=log)
        try:
            wait_for(lambda: "running;" in self.log.read_text() or process.poll() is not None)
            yield process
            process.terminate()
            assert process.wait(TIMEOUT_S) in (0, -signal.SIGKILL), self.log.read_text()
        finally:
            process.kill()
            process.wait()

    def reload(self, process):
        """Sends the service SIGHUP, and returns whether it took the new settings."""
        def verdicts():
            return re.findall(r"(not )?reloaded", self.log.read_text())
        before = len(verdicts())
        process.send_signal(signal.SIGHUP)
        return not wait_for(lambda: verdicts()[before:])[0]
