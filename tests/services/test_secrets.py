"""Secrets stay home, and travel only to a server that has proved its name."""

import json
import subprocess

import pytest
from outcomes import undelivered

import fakes
from fakes import Reply, google
from harness.relay import TIMEOUT_S, failed_run

PASSWORD, VALUE = "hunter2-Xyzzy", "ACME-4711"
LEAKY_ERROR = ("Violation of PRIMARY KEY constraint 'PK_Orders'. Cannot insert duplicate key in "
               f"object 'dbo.Orders'. The duplicate key value is ({VALUE}). "
               f"Connection: Server=db;User ID=etl;Password={PASSWORD};")


def received(fake):
    return b"".join(request.body for request in fake.requests).decode()


@pytest.mark.parametrize("show_values", ["no", "yes"])
def test_values_reach_a_channel_only_on_request_and_passwords_never(
        relay, webhook, telegram, sheets, gemini, show_values):
    for channel in ("hook", "chat", "sheet"):
        relay.section(f"channel {channel}", show_values=show_values)
    relay.section("channel screen", type="console")
    result = relay.once(*failed_run(message=LEAKY_ERROR))
    for text in map(received, (webhook, telegram, sheets)):
        assert "PK_Orders" in text and PASSWORD not in text
        assert (VALUE in text) == (show_values == "yes")
    for text in (received(gemini), result.stdout + result.stderr):
        assert "PK_Orders" in text and PASSWORD not in text and VALUE not in text


def test_the_relays_own_secrets_are_masked_in_an_error(relay, webhook, telegram, gemini):
    secrets = [telegram.token, gemini.api_key, webhook.secret]
    relay.once(*failed_run(message="The script printed " + " and ".join(secrets)))
    everything = "".join(map(received, (webhook, telegram, gemini)))
    assert [secret for secret in secrets if secret in everything] == []


def test_a_service_that_quotes_a_secret_back_does_not_get_it_printed(
        relay, webhook, telegram, sheets, gemini):
    path, token = "/hooks/T0123/Zm9vYmFy", "opaque-access-0123456789"
    relay.section("channel hook", url=f"{webhook.url}{path}?v=1")
    webhook.always(Reply(404, f"Cannot POST {path}"))
    telegram.always(Reply(502, f"No upstream for /bot{telegram.token}/sendMessage"))
    sheets.always(Reply(200, {"access_token": token, "expires_in": 3599}), on="token")
    sheets.always(google.error(403, f"Refused {token}"), on="sheets")
    gemini.always(google.error(403, f"Consumer {gemini.api_key} has been suspended."))
    results = [relay.once(*failed_run(), expect=1), relay.run("queue"), relay.run("status"),
               relay.run("check", "--send", expect=1)]
    printed = "".join(result.stdout + result.stderr for result in results)
    printed += json.dumps([relay.json("queue"), relay.json("status")])
    assert "Cannot POST" in printed and "suspended" in printed
    assert [secret for secret in (path, token, telegram.token, gemini.api_key)
            if secret in printed] == []


def test_every_service_works_over_tls_with_its_ca_file(relay, start, authority):
    webhook, telegram, sheets, gemini = (
        start(kind(tls=authority.server()))
        for kind in (fakes.Webhook, fakes.Telegram, fakes.Sheets, fakes.Gemini))
    trust = {"ca_file": authority.ca_file}
    relay.section("channel hook", type="webhook", url=webhook.url, **trust)
    relay.section("channel chat", type="telegram", url=telegram.url, token=telegram.token,
                  chat_id=telegram.chat_id, **trust)
    relay.section("channel sheet", type="sheets", url=sheets.url, **trust,
                  key_file=sheets.write_key(relay.folder / "key.json"),
                  spreadsheet_id=sheets.spreadsheet_id)
    relay.section("summary", url=gemini.url, api_key=gemini.api_key, **trust)
    relay.run("check", "--send")
    assert webhook.notices and telegram.messages and sheets.rows() and gemini.prompts


@pytest.mark.parametrize("flaw", ["unknown authority", "wrong name", "expired"])
def test_nothing_is_sent_to_a_server_with_a_bad_certificate(relay, start, authority, flaw):
    webhook = start(fakes.Webhook(tls=authority.wrong_name() if flaw == "wrong name"
                                  else authority.server(expired=flaw == "expired")))
    relay.section("channel hook", type="webhook", url=webhook.url,
                  ca_file=None if flaw == "unknown authority" else authority.ca_file)
    item = undelivered(relay)
    assert item["state"] == "pending" and "ca_file" in item["last_error"]
    assert webhook.requests == []


def test_the_system_ca_bundle_is_trusted(relay, start, authority):
    """update-ca-certificates adds a file of two certificates to the bundle, but hashes neither."""
    webhook = start(fakes.Webhook(tls=authority.server()))
    relay.section("channel hook", type="webhook", url=webhook.url)
    bundle = relay.folder / "bundle.crt"
    with fakes.Authority() as other:
        bundle.write_text(other.ca_file.read_text() + authority.ca_file.read_text())
    # The mount is visible only in the command's own namespace.
    with_bundle = ["unshare", "--map-root-user", "--mount", "sh", "-c",
                   'mount --bind "$0" /etc/ssl/certs/ca-certificates.crt && exec "$@"', bundle]
    if subprocess.run([*with_bundle, "true"], capture_output=True).returncode != 0:
        pytest.skip("cannot mount a CA bundle in a user namespace")
    result = subprocess.run([*with_bundle, *relay.command("check", "--send")], text=True,
                            env=relay.environment, capture_output=True, timeout=TIMEOUT_S)
    assert (result.returncode, len(webhook.notices)) == (0, 1), result.stdout + result.stderr


def test_one_channels_authority_is_not_lent_to_another(relay, start, authority):
    webhook = start(fakes.Webhook(tls=authority.server()))
    relay.section("channel trusting", type="webhook", url=webhook.url, ca_file=authority.ca_file)
    relay.section("channel wary", type="webhook", url=webhook.url)
    report = relay.run("check", "--send", expect=1).stdout
    assert "FAILED channel wary" in report and len(webhook.notices) == 1
