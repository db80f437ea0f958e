import pytest

from harness.relay import failed_run

HOOK = "[channel ops]\ntype = webhook\nurl = http://127.0.0.1:1/\n"
SERVER = "[server dwh]\nhost = 127.0.0.1\ndatabase = d\n"


@pytest.mark.parametrize("text, line, advice", [
    ("spool = x", 1, "put it under one"),
    ("[relay]\nspool", 2, "key = value"),
    ("[relay", 1, "expected [section]"),
    ("[ ]", 1, "expected [section]"),
    ("[relay]\r\r\n\nspool", 4, "key = value"),
    ("[relay]\nname = " + "n" * 8192, 2, "over 8192 bytes"),
    ("[rellay]", 1, "did you mean [relay]"),
    ("[relay]\n\n[Relay]", 3, "merge the two"),
    ("[relay main]", 1, "takes no name"),
    ("[channel]\ntype = console", 1, "[channel NAME]"),
    ("[relay]\n# note\nsetle = 1s", 3, "did you mean 'settle'"),
    ("[relay]\nsettle = soon", 2, "with the unit ms, s"),
    ("[relay]\nsettle =", 2, "has no value"),
    ("[relay]\nsettle = 1\nSETTLE = 2", 3, "already set on line 2"),
    ("[relay]\nmask = a\nmask = (", 3, "regular expression"),
    ("[channel ops]", 1, "add type = one of"),
    ("[channel ops]\ntype = telegramm", 2, "did you mean 'telegram'"),
    ("[channel ops]\ntype = webhook", 1, "add url"),
    ("[channel ops]\ntype = webhook\nurl = example.com", 3, "starts with https://"),
    (HOOK + "notify = failures", 4, "all, problems"),
    (HOOK + "show_values = maybe", 4, "yes or no"),
    (HOOK + "token = x", 4, "unknown key 'token'"),
    (HOOK + "secret_env = ABSENT_VARIABLE", 4, "ABSENT_VARIABLE is not set"),
    (HOOK + "secret_file = absent", 4, "No such file"),
    (HOOK + "url_env = X", 4, "already set on line 3"),
    (HOOK + "packages = Sales*, !", 4, "packages has a ! without a pattern"),
    ("[maintenance m]\nschedule = 02:00\nduration = 1h\nservers = ! , a", 4, "servers has a !"),
    ("[watch w]\nmachines = !", 2, "machines has a ! without a pattern"),
    ("[watch w]\nallowed_failures = a,!", 2, "allowed_failures has a ! without a pattern"),
    ("[watch w]\nseverity = high", 2, "severity must be critical or warning"),
    ("[watch w]\nignore = Dev*", 2, "ignore must be yes or no"),
    ("[watch w]\njobs = J\nmachines = M\nschedule = 02:00", 4, "combined with machines"),
    (HOOK + "machines = DEV*", 4, "unknown key 'machines'"),
    (SERVER + "port = 70000", 4, "from 1 to 65535"),
    (SERVER + "user = u", 4, "both user and password"),
    (SERVER + "user = u\npasword_file = x", 5, "did you mean 'password_file'"),
    (SERVER + "user = u\npassword = abc #1", 5, "double quotes"),
    (SERVER + "user = u\npassword = " + "p" * 129, 5, "at most 128 bytes"),
    (SERVER + "ca_file = absent.pem", 4, "No such file"),
    ("[server dwh]\nhost = a b\ndatabase = d", 2, "such as sql01.example.com"),
    ("[summary]\nprovider = none\ntemperature = 3", 3, "from 0 to 2"),
    ("[relay]\nname = caf\udce9", 2, "save the file as UTF-8"),
], ids=lambda value: ascii(value)[-30:])
def test_a_fault_names_its_file_line_and_fix(relay, text, line, advice):
    relay.config.write_bytes(text.encode(errors="surrogateescape"))
    [fault] = relay.run("check", expect=2).stderr.splitlines()
    assert fault.startswith(f"{relay.config}:{line}: ") and advice in fault


def test_every_fault_is_reported_at_once(relay):
    relay.config.write_text("[relay]\nsetle = 1\nkeep = x\n" + HOOK + "notfy = all\n")
    faults = relay.run("emit", expect=2).stderr.splitlines()
    assert [fault.split(":")[1] for fault in faults] == ["2", "3", "7"]


def test_a_long_value_keeps_its_separators(relay, webhook):
    name = "a=b:c ; [d] " + "e" * 60
    relay.section("relay", name=f'"{name}"' + " " * 300 + "; comment")
    relay.once(*failed_run())
    assert [notification["server"] for notification in webhook.notices] == [name]


def test_a_missing_file_is_named(relay):
    relay.config.unlink()
    assert str(relay.config) in relay.run("status", expect=2).stderr


def test_a_file_as_people_type_it(relay, webhook):
    (relay.folder / "secret.txt").write_bytes(f"\ufeff{webhook.secret}\r\n".encode())
    relay.environment["HOOK_URL"] = webhook.url
    relay.config.write_bytes("\r\n".join([
        "\ufeff; settings", "[ Relay ]  # the service", "\tSpool=data/spool.db   ", "",
        '  Name = "Lager #1" ; quoted', "settle = 500 MS", "[CHANNEL  ops]", "TYPE: Webhook",
        "url_env = HOOK_URL", "secret_file = secret.txt",
        "packages\u00a0= HR,\u00a0Sales*  # only these",
    ]).encode())
    relay.once(*failed_run())
    assert [notice["server"] for notice in webhook.notices] == ["Lager #1"]
    assert (relay.folder / "data/spool.db").exists()


@pytest.mark.parametrize("arguments, advice", [
    ([], "Commands:"), (["stauts"], "did you mean 'status'"), (["run", "--twice"], "--help"),
    (["status", "extra"], "does not take 'extra'"), (["install"], "no [server NAME] section")])
def test_wrong_usage_exits_with_2(relay, arguments, advice):
    assert advice in relay.run(*arguments, expect=2).stderr
