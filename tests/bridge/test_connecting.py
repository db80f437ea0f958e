import pytest

from fakes.certificates import Authority
from fakes.tds import Browser, Hang, Kdc, ntlm


def server_line(relay, expect):
    [line] = [each for each in relay.run("check", expect=expect).stdout.splitlines()
              if " server dwh: " in each]
    return line


def test_by_default_the_login_is_encrypted_and_the_certificate_checked(relay, serve):
    peer = serve(password="pä$$;w#rd\\=").peer
    assert "encrypted, certificate checked" in server_line(relay, 0)
    [login] = peer.logins
    assert (login.encrypted, login.accepted, login.app) == (True, True, "etlrelay")
    assert "SET QUOTED_IDENTIFIER ON" in peer.batches[0]


@pytest.mark.parametrize("fault", ["unknown issuer", "wrong name", "expired", "no TLS"])
def test_no_password_goes_to_a_server_that_is_not_proven(relay, serve, authority, fault):
    peer = serve(tls={"unknown issuer": authority.server(), "wrong name": authority.wrong_name(),
                      "expired": authority.server(expired=True), "no TLS": None}[fault]).peer
    if fault == "unknown issuer":
        relay.section("server dwh", ca_file=None)
    assert "trust_server_certificate" in server_line(relay, 1)
    assert peer.logins == []


def test_trusting_the_certificate_still_encrypts(relay, serve, authority):
    peer = serve(tls=authority.wrong_name()).peer
    relay.section("server dwh", ca_file=None, trust_server_certificate="yes")
    assert "certificate not checked" in server_line(relay, 0)
    assert peer.logins[0].encrypted is True


def test_plain_text_has_to_be_asked_for(relay, serve):
    serve(tls=None)
    relay.section("server dwh", ca_file=None, trust_server_certificate="yes")
    assert "encrypt = no" in server_line(relay, 1)
    relay.section("server dwh", trust_server_certificate=None, encrypt="no")
    assert "not encrypted" in server_line(relay, 0)


def test_two_sections_for_one_address_keep_their_own_settings(relay, serve, authority):
    serve(tls=authority.wrong_name())
    relay.section("server lax", **{**relay.sections["server dwh"], "ca_file": None},
                  trust_server_certificate="yes")
    output = relay.run("check", expect=1).stdout
    assert "FAILED server dwh" in output and "ok     server lax" in output


def test_the_environment_cannot_redirect_a_login(relay, serve):
    decoy, real = serve().peer, serve().peer
    relay.environment.update(TDSPORT=str(decoy.port), TDSHOST=decoy.host, TDSVER="7.0")
    relay.run("check")
    assert (len(real.logins), decoy.logins) == (1, [])


@pytest.mark.parametrize("change, advice", [
    ({"password": "Wrong-passw0rd"}, "check user and password"),
    ({"database": "Absent"}, "check database")])
def test_a_refused_login_says_what_to_fix(relay, serve, change, advice):
    serve()
    relay.section("server dwh", **change)
    line = server_line(relay, 1)
    assert advice in line and "passw0rd" not in line


def test_a_closed_port_says_what_to_fix(relay, serve):
    serve().peer.stop()
    assert "check host, port" in server_line(relay, 1)


def test_a_server_that_never_answers_times_out(relay, serve):
    def hang(_):
        raise Hang(deaf=True)

    serve().peer.on("etlrelay.relay_describe", hang)
    relay.section("server dwh", timeout="10s")
    assert "did not answer in time" in server_line(relay, 1)


@pytest.mark.parametrize("form", ["{host},{port}", "{host}:{port}", "tcp:{host}\\IGNORED, {port}"])
def test_the_port_may_stand_in_the_host(relay, serve, form):
    peer = serve().peer
    relay.section("server dwh", host=form.format(host=peer.host, port=peer.port), port=None)
    assert server_line(relay, 0).startswith("ok")


def test_a_named_instance_is_found_through_the_browser(relay, serve, authority):
    host = "127.8.9.10"
    peer = serve(host=host, tls=authority.server(host)).peer
    relay.section("server dwh", host=f"{host}\\DWH", port=None)
    with Browser(host, {"DWH": peer.port}) as browser:
        assert server_line(relay, 0).startswith("ok")
    assert browser.requests


def test_a_domain_user_logs_in_with_ntlm(relay, serve):
    peer = serve(nt_hashes={"CORP\\etl": ntlm.PASSWORD_HASH}).peer
    relay.section("server dwh", user="CORP\\etl", password=ntlm.PASSWORD)
    relay.run("check")
    assert [(login.method, login.accepted) for login in peer.logins] == [("ntlm", True)]


@pytest.mark.skipif(not Kdc.available(), reason="no KDC: run install/packages.sh kerberos")
def test_without_a_user_the_login_is_kerberos(relay, serve):
    peer = serve().peer
    relay.section("server dwh", user=None, password=None)
    with Kdc() as kdc:
        kdc.register(peer)
        relay.environment.update(kdc.env)
        relay.run("check")
        relay.environment["KRB5CCNAME"] += "-absent"
        assert "Kerberos ticket" in server_line(relay, 1)
    assert [(login.method, login.user) for login in peer.logins] == [("kerberos", kdc.principal)]


def test_each_login_is_checked_against_its_own_authorities(relay, serve):
    serve()
    with Authority() as unknown:
        stranger = serve("other", tls=unknown.server()).peer
    relay.section("server third", **{**relay.sections["server dwh"], "ca_file": None})
    output = relay.run("check", expect=1).stdout
    assert "ok     server dwh" in output and "FAILED server third" in output
    assert "FAILED server other" in output and stranger.logins == []


def test_a_ca_file_without_a_certificate_trusts_no_one(relay, serve):
    peer = serve().peer
    (relay.folder / "empty.pem").write_text("nothing\n")
    relay.section("server dwh", ca_file="empty.pem")
    assert "ca_file" in server_line(relay, 1)
    assert peer.logins == []
