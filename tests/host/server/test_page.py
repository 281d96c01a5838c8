"""The page at /, in a real browser."""

import shutil

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By

from support import commands
from support.standins import standin

FLAGS = ()
ENV = {"SANDBOXX_TOKEN": "sesame"}
SCRIPT = "<img src=x onerror=document.title=1><script>document.title=2</script>"


@pytest.fixture(scope="module")
def browser():
    if not (driver := shutil.which("chromedriver")):
        pytest.skip("chromium-driver is not installed")
    options = webdriver.ChromeOptions()
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    for flag in (
        "--headless",
        "--no-sandbox",
        "--disable-background-networking",
        "--no-proxy-server",
    ):
        options.add_argument(flag)
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chrome:
        yield chrome


def shown(browser, name):
    return browser.find_element(By.ID, name).text


def test_a_document_full_of_script_is_shown_as_text(server, browser, tmp_path):
    code = f"""
        if document.password != "pässword":
            raise Refusal("encrypted", "it needs a password")
        out.metadata(title={SCRIPT!r})
        out.active("javascript", {SCRIPT!r})
        out.warn("damaged", {SCRIPT!r})
        out.child({SCRIPT!r}, {standin(f"pages({SCRIPT!r})")!r})
        pages({SCRIPT!r})
    """
    (path := tmp_path / "<b>offer.pdf").write_bytes(standin(code))
    browser.get(server.url)
    browser.find_element(By.ID, "file").send_keys(str(path))
    for field, answer in (("token", "sesame"), ("password", "pässword")):
        commands.wait_until(browser.find_element(By.ID, field).is_displayed)
        browser.find_element(By.ID, field).send_keys(answer + "\n")
    commands.wait_until(lambda: shown(browser, "status") == "<b>offer.pdf: pdf, 1 page")
    for part in ("text", "active", "warnings", "children", "metadata"):
        assert SCRIPT in shown(browser, part)
    browser.find_element(By.CSS_SELECTOR, "[value=markdown]").click()
    commands.wait_until(lambda: shown(browser, "text").startswith("\\<img"))
    assert browser.title == "sandboxx"
    assert browser.find_elements(By.CSS_SELECTOR, "img, b, main script") == []
    assert [line for line in browser.get_log("browser") if line["source"] != "network"] == []


def test_the_browser_would_refuse_markup_and_inline_script(server, browser):
    browser.get(server.url)
    attempt = "try { document.body.innerHTML = '<b>'; } catch (error) { return error.name; }"
    assert browser.execute_script(attempt) == "TypeError"
    assert "default-src 'none'" in server.http.get("/").headers["Content-Security-Policy"]


def test_with_no_token_its_own_page_is_served_and_no_other(serve):
    server = serve("--allow-anonymous")
    cases = {server.url: 422, "http://127.0.0.1:1": 403, "null": 403}
    assert {
        origin: server.extract(b"", {"Origin": origin}).status_code for origin in cases
    } == cases
    rebound = {"Origin": "http://page.invalid", "Host": "page.invalid"}
    assert server.extract(b"", rebound).status_code == 403
