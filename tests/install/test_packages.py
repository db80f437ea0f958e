"""Both installs, from a clone, into scratch folders. The code is compiled once for the two."""

import json
import os
import re
import shutil
import subprocess

import pytest

import fakes
from harness.relay import ROOT, failed_run

# Nothing of the make that runs the tests, and no optimising, which is most of a build's time.
BUILDING = {"PATH": os.environ["PATH"] + ":/usr/sbin:/sbin",
            "DEB_BUILD_OPTIONS": "noopt noautodbgsym"}
if "CC" in os.environ:
    BUILDING["CC"] = os.environ["CC"]
SOURCE = ["Makefile", "README.md", "CHANGELOG.md", ".gitignore", "agent", "bridge", "docs",
          "install", "tsql"]


def call(*command, cwd=None, **options):
    result = subprocess.run(command, cwd=cwd, env=BUILDING, capture_output=True, text=True,
                            **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """A folder with the package, its files under deb/, and those of make install under made/."""
    top = tmp_path_factory.mktemp("packages")
    origin, clone = top / "origin.git", top / "my clone"
    call("git", "init", "-q", "--bare", origin)
    git = ["git", f"--git-dir={origin}", f"--work-tree={ROOT}"]
    call(*git, "add", *SOURCE, cwd=ROOT)
    call(*git, "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-qm", "All")
    call("git", "clone", "-q", origin.as_uri(), clone)
    call("make", "deb", cwd=clone)
    for target, destination in (("install", "made"), ("install", "gone"), ("uninstall", "gone")):
        call("make", target, "BUILD=build/deb/objects", f"DESTDIR={top / destination}",
             "PREFIX=/opt/etl", cwd=clone)
    assert call("git", "status", "--porcelain", cwd=clone) == ""
    [package] = clone.glob("build/*.deb")
    package.rename(top / "etlrelay.deb")
    call("dpkg", "-x", top / "etlrelay.deb", top / "deb")
    shutil.rmtree(clone)
    return top


@pytest.fixture(params=["deb/usr", "made/opt/etl"])
def prefix(request, built):
    return built / request.param


def test_it_does_the_main_job_with_no_checkout(prefix, tmp_path, start):
    def etlrelay(*arguments, **options):
        return call(prefix / "bin/etlrelay", "-c", "my.conf", *arguments, cwd=tmp_path, **options)

    webhook = start(fakes.Webhook())
    etlrelay("init")
    with (tmp_path / "my.conf").open("a") as file:
        file.write(f"[channel hook]\ntype = webhook\nurl = {webhook.url}\n")
    etlrelay("check")
    etlrelay("emit", input="".join(json.dumps(each) + "\n" for each in failed_run()))
    etlrelay("run", "--once")
    assert [(each["kind"], each["column"]) for each in webhook.notices] == [
        ("failed", "customer_name")]
    assert "etlrelay.record_event" in etlrelay("install", "--print")


def test_it_brings_its_man_page_completion_and_manual(prefix):
    assert list(prefix.glob("share/man/man1/etlrelay.1*"))
    script = prefix / "share/bash-completion/completions/etlrelay"
    assert "-F _etlrelay" in call("bash", "-c", 'source "$0" && complete -p etlrelay', script)
    assert (prefix / "share/doc/etlrelay/docs/install.md").stat().st_mode & 0o777 == 0o644


def test_uninstall_leaves_no_file(built):
    assert [path for path in (built / "gone").rglob("*") if path.is_file()] == []


def test_the_package_passes_lintian(built):
    assert "E: " not in call("lintian", "--fail-on", "error", built / "etlrelay.deb")


def test_the_package_uses_only_the_system_libraries(built):
    """A compiler installed outside /usr may add a search path, or link its own runtime."""
    binary = built / "deb/usr/bin/etlrelay"
    dynamic_section = call("readelf", "--dynamic", binary)
    assert "libc.so" in dynamic_section
    assert re.findall(r"RPATH|RUNPATH|libgcc_s|libatomic", dynamic_section) == []
    dependencies = call("dpkg-deb", "--field", built / "etlrelay.deb", "Depends")
    assert "libxml2" in dependencies and "libsystemd0" in dependencies


def test_the_unit_is_valid_and_confined(built, tmp_path):
    text = (built / "made/opt/etl/lib/systemd/system/etlrelay.service").read_text()
    assert 'ExecStart="/opt/etl/bin/etlrelay" run' in text
    unit = tmp_path / "etlrelay.service"
    unit.write_text(text.replace("/opt/etl", f"{built}/made/opt/etl"))
    call("systemd-analyze", "verify", "--man=no", "--recursive-errors=no", unit)
    verdict = call("systemd-analyze", "security", "--offline=yes", unit)
    assert float(re.search(r"exposure level for \S+ ([\d.]+)", verdict)[1]) < 2
