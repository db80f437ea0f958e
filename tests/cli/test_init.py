import re
import shlex
import stat
import subprocess

import pytest

import fakes
from harness.relay import BINARY, ROOT, failed_run

SAMPLE = (ROOT / "install/etlrelay.conf").read_text()


@pytest.fixture(autouse=True)
def no_configuration(relay):
    relay.config.unlink()


def test_the_fresh_file_is_private_passes_check_and_runs(relay):
    assert "etlrelay init" in relay.run("status", expect=2).stderr
    assert f"etlrelay -c {relay.config} check --send" in relay.run("init").stdout
    assert stat.S_IMODE(relay.config.stat().st_mode) == 0o600
    assert relay.config.read_text() == SAMPLE.replace("/var/lib/etlrelay/", "")
    relay.run("check", "--send")
    assert "SalesETL failed" in relay.once(*failed_run()).stdout
    assert relay.spool.exists()


@pytest.mark.parametrize("typed", ["etlrelay", "build/etlrelay", "my build/etlrelay"])
def test_the_next_steps_name_the_program_as_it_was_typed(relay, typed):
    said = subprocess.check_output([typed, "init", "my.conf"], executable=BINARY, cwd=relay.folder,
                                   env=relay.environment, text=True)
    assert f"  {shlex.quote(typed)} -c my.conf check --send" in said.splitlines()


def test_print_gives_the_sample_and_writes_nothing(relay):
    assert relay.run("init", "--print").stdout == SAMPLE
    assert not relay.config.exists()


def test_an_argument_names_the_file_and_its_folder_is_made(relay):
    path = relay.folder / "new folder/my.conf"
    assert f"-c '{path}' run" in relay.run("init", path).stdout
    assert path.exists() and not relay.config.exists()


def test_nothing_is_overwritten_or_written_through_a_link(relay):
    relay.config.write_text("mine")
    assert "is left as it is" in relay.run("init", expect=1).stderr
    assert relay.config.read_text() == "mine"
    link = relay.folder / "link.conf"
    link.symlink_to("elsewhere")
    relay.run("init", link, expect=1)
    assert not (relay.folder / "elsewhere").exists()


def test_every_commented_setting_is_valid(relay, start):
    start(fakes.Sheets()).write_key(relay.folder / "service-account.json")
    relay.run("init")
    relay.config.write_text(re.sub(r"^#(?=[\w\[])", "", relay.config.read_text(), flags=re.M))
    relay.run("check", "--offline")
    status = relay.json("status")
    assert (len(status["servers"]), len(status["channels"])) == (1, 7)
