"""A person at the review page. `browser.rs` writes the page, names a scenario, and reads what is saved."""

import json
import os
import shutil
import sys
import time
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.ui import WebDriverWait

scenario, folder = sys.argv[1], Path(sys.argv[2])


def start():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium") or ""
    for flag in "headless disable-gpu disable-quic disable-component-update disable-dev-shm-usage".split():
        options.add_argument(f"--{flag}")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND")
    options.add_argument("--window-size=1280,900")
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.add_experimental_option("prefs", {"download.default_directory": str(folder)})
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    return webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver")))


def visit():
    browser.get((folder / "review.html").as_uri())


def press(*keys):
    webdriver.ActionChains(browser, duration=0).send_keys(*keys).perform()


def texts(selector):
    script = "return [...document.querySelectorAll(arguments[0])].map((node) => node.textContent)"
    return browser.execute_script(script, selector)


def expect(selector, *wanted):
    assert texts(selector) == list(wanted), f"{selector} is {texts(selector)}, not {list(wanted)}"


def wait_for(condition):
    WebDriverWait(browser, 60, 0.05).until(lambda _: condition())


def find(name):
    press("/")
    browser.execute_script("document.activeElement.select()")
    press(Keys.BACKSPACE, name, Keys.ENTER)


def save():
    press("s")
    wait_for(lambda: (folder / "decisions.json").exists() and not list(folder.glob("*.crdownload")))


def open_file(name, notice):
    browser.find_element("id", "file").send_keys(str(folder / name))
    wait_for(lambda: notice in texts("#notice")[0])


def keyboard():
    visit()
    expect("#doubts", "Doubts: 0 of 5 decided")
    # The worst is neither in the source nor what the opinion has, which is marked there.
    expect("#value", "19")
    expect("#passages mark.other", "12.50")
    press("n", "u")
    expect("#value", "19")
    press("1")

    find("cash")
    expect("#passages mark.own", "20.00")
    press("e", "12,5", Keys.ENTER)
    assert "not JSON" in texts("#notice")[0]
    press(Keys.ESCAPE, "e", "12.50", Keys.ENTER)
    find("lost")
    press("1", Keys.ENTER)
    find("extra")
    press("n")
    expect("#doubts", "Doubts: 4 of 5 decided")

    browser.refresh()
    expect("#doubts", "Doubts: 4 of 5 decided")
    expect("#path", "shop")
    # The letters of a correction are not commands.
    press("e", "Ann's june sale", Keys.ENTER)
    expect("#doubts", "Doubts: 5 of 5 decided")
    press("t")
    find("good")
    press("aaaaaa")
    assert "All decided" in texts("#notice")[0]
    save()

    # On another machine.
    browser.execute_script("localStorage.clear()")
    browser.refresh()
    expect("#doubts", "Doubts: 0 of 5 decided")
    (folder / "later.json").write_text('{"version": 2, "runs": []}')
    open_file("later.json", "was not opened")
    open_file("decisions.json", "on 6 of the file's 6 runs")
    expect("#doubts", "Doubts: 5 of 5 decided")


def hostile_text():
    hostile = json.loads((folder / "hostile.json").read_text(encoding="utf-8"))
    visit()
    for text in hostile:
        shown = text.replace("\u202e", "\\u{202e}").replace("\0", "\\u{0}")
        find(f"run {hostile.index(text)}:")
        expect("#task", shown)
        expect("#passages pre", f"😀 {shown}\nfound it")
        expect("#passages mark.other", "found it")
        press("1")
    expect("#doubts", f"Doubts: {len(hostile)} of {len(hostile)} decided")
    expect("img, iframe, svg, a, base, link, plaintext")
    assert len(texts("script")) == 2 and browser.title == "Extraction report"
    save()


def exact_values():
    visit()
    expect("#path", "count")
    expect("#value", "9007199254740993")
    press("e", "9007199254740995", Keys.ENTER, "t")
    # Corrections inside the answer are kept when it is then corrected whole.
    for name in ["__proto__", "kkkk"]:
        find(name)
        press("e", "007", Keys.ENTER)
    find("")
    press("jjjjj")
    expect("#path", "the whole answer")
    press("e")
    browser.execute_script("const draft = document.activeElement; draft.value = draft.value.replace('old', 'new')")
    press(Keys.ENTER)
    save()


def many_runs():
    began = time.monotonic()
    visit()
    expect("#doubts", "Doubts: 0 of 10000 decided")
    opened = time.monotonic()
    press("1" * 200)
    expect("#doubts", "Doubts: 200 of 10000 decided")
    size, each = (folder / "review.html").stat().st_size / 1e6, (time.monotonic() - opened) / 200
    print(f"{size:.1f} MB, opened in {opened - began:.1f} s, {1000 * each:.0f} ms for a decision")
    assert len(texts("#review *")) < 200
    # With every run decided, the browser's storage must still hold them.
    browser.execute_script("for (const { run, field } of queue) put(run, field.path, field.others[0].value)")
    browser.refresh()
    expect("#doubts", "Doubts: 10000 of 10000 decided")
    save()


with start() as browser:
    globals()[scenario]()
    # A script's error shows here, and so does anything that the page's policy had to block.
    assert (log := browser.get_log("browser")) == [], log
