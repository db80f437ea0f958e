"""The pages in Chromium. The other site is a page on another port of this machine."""

import functools
import http.server
import threading

import pytest

from harness import browser as browsers
from harness.dashboard import serving
from harness.relay import event, failed_run, wait_for
from harness.timeline import T0, after, failure, load, play

pytestmark = pytest.mark.skipif(not browsers.is_available(), reason=browsers.ADVICE)

MARKUP = '"><img src=x onerror=alert(1)><b>'
PASSWORD = "correct-horse-battery"


@pytest.fixture(scope="module")
def chromium():
    with browsers.chromium() as driver:
        yield driver


@pytest.fixture
def browser(chromium):
    chromium.get("about:blank")
    chromium.get_log("browser")
    chromium.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
    return chromium


@pytest.fixture
def other_site(tmp_path):
    (tmp_path / "other").mkdir()
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "other")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server.server_port
        server.shutdown()


def shows(browser, *words):
    """The page's text, once it has these words."""
    def text():
        found = browser.execute_script("return document.body.innerText")
        return all(word in found for word in words) and found
    return wait_for(text)


def press(browser, label):
    browser.find_element("xpath", f"//*[self::a or self::button][.='{label}']").send_keys("\n")


def test_from_the_first_visit_to_a_mute_by_keyboard(relay, hook, browser, ago):
    with serving(relay) as site:
        browser.get(site.url)
        shows(browser, "Waiting for the first run")
        relay.emit(*load(ago(hours=3), package="Stock"), *failure(ago(hours=1)))
        wait_for(lambda: hook.notices and not site.get("status")["pending"])
        browser.refresh()
        shows(browser, "SalesETL failed on etl01", "Timeline", "Stock")
        browser.switch_to.active_element.send_keys("/")
        browser.switch_to.active_element.send_keys("sales\n")
        assert "Stock" not in shows(browser, "Last event", "SalesETL")
        press(browser, "SalesETL")
        shows(browser, "What went wrong", "customer_name", "Delivered")
        press(browser, "Acknowledge")
        wait_for(lambda: not browser.find_elements("xpath", "//button[.='Acknowledge']"))
        press(browser, "Mute")
        browser.switch_to.active_element.send_keys("moving house\n")
        shows(browser, "SalesETL is muted")
        assert relay.json("status")["incidents"][0]["acked_at"]
        [mute] = relay.json("mute")
        assert (mute["pattern"], mute["server"]) == ("SalesETL", "etl01")
        press(browser, "Health")
        shows(browser, "moving house")
        press(browser, "Unmute")
        shows(browser, "Nothing is muted")
        assert browser.get_log("browser") == []
    press(browser, "Runs")
    shows(browser, "The relay does not answer")


def test_a_second_enter_does_not_acknowledge_the_namesake_in_another_project(relay, browser, ago):
    relay.once(*failure(ago(hours=1), seen_by="catalog", project="f/a"),
               *failure(ago(hours=2), seen_by="catalog", project="f/b"))
    with serving(relay) as site:
        browser.get(site.url)
        shows(browser, "failed on etl01 (project f/a)", "failed on etl01 (project f/b)")
        press(browser, "Acknowledge")
        wait_for(lambda: len(browser.find_elements("xpath", "//button[.='Acknowledge']")) == 1)
        assert browser.switch_to.active_element.text != "Acknowledge"


def test_the_pages_show_every_cause_and_mark_an_interactive_run(relay, browser, ago):
    link = {"server_execution_id": 7}
    relay.once(*load(ago(hours=1), 300, "Master", "The task failed.", **link),
               *load(ago(minutes=59), 5, "Orders", "Invalid column name 'region'.", **link),
               *load(ago(minutes=58), 5, "Stock", "Login failed for user 'etl'.", **link),
               *failure(ago(hours=2), package="Draft", is_interactive=True))
    with serving(relay) as site:
        browser.get(site.url)
        shows(browser, "Needs attention", "Invalid column name", "Login failed")
        browser.get(f"{site.url}#/runs/Master")
        shows(browser, "What went wrong", "Invalid column name", "Login failed", "Child package")
        browser.get(f"{site.url}#/runs")
        shows(browser, "Draft", "Interactive")
        assert browser.get_log("browser") == []


def test_a_misspelt_mute_names_the_nearest_load(relay, browser):
    relay.once(*failed_run())
    with serving(relay) as site:
        browser.get(f"{site.url}#/health")
        shows(browser, "Nothing is muted")
        press(browser, "Mute")
        browser.switch_to.active_element.send_keys("Slaes\n")
        shows(browser, "the nearest: SalesETL on etl01", "Unmute")


def test_the_search_finds_a_notice_that_has_no_run(relay, hook, browser):
    relay.section("watch nightly", packages="SalesETL", schedule="03:00")
    play(relay, after(minutes=5), *load(T0))
    play(relay, after(hours=3))
    [late] = hook.notices
    with serving(relay) as site:
        browser.get(f"{site.url}#/runs?q={late['incident']}")
        shows(browser, "a notice without a run")
        press(browser, "Open the notice")
        shows(browser, "SalesETL is late")


def test_every_page_shows_markup_as_text_and_fits_a_phone(relay, browser, ago):
    name = MARKUP + "x" * 80
    relay.once(*load(ago(hours=2), package=name, server=MARKUP),
               event("step_started", package=name, server=MARKUP, task=MARKUP),
               event("rows", package=name, server=MARKUP, reasons={MARKUP: 1}),
               event("error", package=name, server=MARKUP, task=MARKUP, message=MARKUP))
    relay.run("mute", MARKUP, "--for", "1h", "--reason", MARKUP)
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", dict(
        width=360, height=700, deviceScaleFactor=1, mobile=False))
    with serving(relay) as site:
        run = site.get("runs")["runs"][0]
        for path, words in [("", "Timeline"), ("runs", "Each execution"), ("loads", "in all"),
                            (f"runs/{run['run']}", "Rejects by reason"), ("health", "Unmute"),
                            (f"loads/{run['load']}", "Usual duration"),
                            (f"runs/{MARKUP}", "Nothing to show")]:
            browser.get(f"{site.url}#/{path}")
            shows(browser, words, MARKUP)
            assert browser.execute_script(
                "return [document.querySelector('main img, main b'),"
                " document.documentElement.scrollWidth]") == [None, 360], path


def test_a_rebound_name_gets_nothing(relay, browser):
    relay.once(*failed_run())
    with serving(relay) as site:
        for path in ("", "api/runs", "metrics"):
            browser.get(f"http://other.test:{site.port}/{path}")
            assert "SalesETL" not in shows(browser, "answers only to localhost")


CROSS_SITE = """
    const [site, done] = arguments, body = '{"pattern": "*", "for": "1h"}';
    const ask = (path, options) => fetch(site + path, {credentials: 'include', ...options})
        .then(reply => reply.text(), () => '');
    const embed = (tag, path) => new Promise(settle => document.body.append(Object.assign(
        document.createElement(tag), {src: site + path, onload: settle, onerror: settle})));
    Promise.all([
        ask('api/runs'), ask('api/mute', {method: 'POST', mode: 'no-cors', body}),
        ask('api/mute', {method: 'POST', headers: {'Content-Type': 'application/json'}, body}),
        embed('iframe', '').then(() => '')]).then(texts => done(texts.join('')));
"""


@pytest.mark.parametrize("password", [None, PASSWORD])
def test_another_site_can_link_here_but_not_read_act_or_frame(relay, browser, other_site, password):
    relay.once(*failed_run())
    with serving(relay, password=password) as site:
        browser.get(site.url.replace("//", f"//admin:{PASSWORD}@"))
        shows(browser, "SalesETL failed")
        for host in ("other.test", "127.0.0.1"):
            browser.get(f"http://{host}:{other_site}/")
            assert browser.execute_async_script(CROSS_SITE, site.url) == ""
            assert password or "frame-ancestors" in str(browser.get_log("browser"))
            browser.execute_script("location = arguments[0]", f"{site.url}#/runs/run-1")
            shows(browser, "What went wrong")
    assert relay.json("mute") == []
