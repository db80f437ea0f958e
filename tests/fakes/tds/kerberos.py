"""A scratch MIT KDC, and the server's half of a Kerberos login."""

import importlib.util
import os
import pathlib
import shutil
import socket
import subprocess
import tempfile
import time

REALM = "ETLRELAY.TEST"
PROGRAMS = ("krb5kdc", "kdb5_util", "kadmin.local", "kinit")
PATH = os.environ.get("PATH", os.defpath) + ":/usr/sbin"
CONFIG = """\
[libdefaults]
default_realm = {realm}
dns_lookup_kdc = false
dns_lookup_realm = false
dns_canonicalize_hostname = false
rdns = false
udp_preference_limit = 1
[realms]
{realm} = {{
    kdc = 127.0.0.1:{port}
    kdc_listen = 127.0.0.1:{port}
    kdc_tcp_listen = 127.0.0.1:{port}
    database_name = {directory}/principal
    key_stash_file = {directory}/stash
    acl_file = {directory}/acl
}}
[logging]
default = FILE:{directory}/log
"""


def accept(token, keytab):
    """Return the client's principal and the token to send back, or None and nothing."""
    import gssapi  # Optional, so not at the top.

    try:
        credentials = gssapi.Credentials(
            usage="accept", store={"keytab": str(keytab), "rcache": "none:"})
        context = gssapi.SecurityContext(creds=credentials, usage="accept")
        reply = context.step(token)
        return str(context.initiator_name), reply
    except gssapi.exceptions.GSSError:
        return None, b""


class Kdc:
    """A client run with `env` holds a ticket for `principal`. register(peer) does the rest."""

    PACKAGES = "krb5-kdc krb5-admin-server krb5-user python3-gssapi"

    @staticmethod
    def available():
        return (all(shutil.which(program, path=PATH) for program in PROGRAMS)
                and importlib.util.find_spec("gssapi") is not None)

    def __init__(self, user="etlrelay"):
        self.principal = f"{user}@{REALM}"
        self._process = None

    def __enter__(self):
        self.directory = pathlib.Path(tempfile.mkdtemp(prefix="etlrelay-kdc-"))
        try:
            self._start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        if self._process:
            self._process.kill()
            self._process.wait()
        shutil.rmtree(self.directory)

    def register(self, peer):
        """Give a started peer its service names, which include its port, and their keys."""
        keytab = self.directory / f"{peer.port}.keytab"
        for host in ("localhost", peer.host):
            self._add(f"MSSQLSvc/{host}:{peer.port}", keytab)
        peer.keytab = keytab

    def _start(self):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        config, keytab = self.directory / "krb5.conf", self.directory / "client.keytab"
        config.write_text(CONFIG.format(realm=REALM, port=port, directory=self.directory))
        self.env = {"KRB5_CONFIG": str(config), "KRB5CCNAME": f"FILE:{self.directory}/tickets"}
        self._env = {**self.env, "KRB5_KDC_PROFILE": str(config), "PATH": PATH}
        self._run("kdb5_util", "create", "-s", "-P", "scratch")
        self._add(self.principal, keytab)
        self._process = subprocess.Popen(["krb5kdc", "-n"], env=self._env,
                                         stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        self._await(port)
        self._run("kinit", "-k", "-t", keytab, self.principal)

    def _await(self, port):
        deadline = time.monotonic() + 180
        while self._process.poll() is None and time.monotonic() < deadline:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    return
            time.sleep(0.01)
        raise RuntimeError(f"krb5kdc did not start: {(self.directory / 'log').read_text()}")

    def _add(self, principal, keytab):
        self._run("kadmin.local", "-p", "admin", "addprinc", "-randkey", principal)
        self._run("kadmin.local", "-p", "admin", "ktadd", "-k", keytab, principal)

    def _run(self, *command):
        result = subprocess.run(command, env=self._env, capture_output=True, text=True)
        if result.returncode:
            raise RuntimeError(f"{command[0]} failed: {result.stderr}")
