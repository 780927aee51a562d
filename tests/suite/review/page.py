"""The review page in headless Chromium, and what a person can do and see there."""

import json
import os
import shutil
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.ui import Select, WebDriverWait


class Page:
    """`review.html` in `folder`, where downloads go too."""

    def __init__(self, folder):
        self.folder = Path(folder)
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
        self.browser = webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver")))

    def __enter__(self):
        self.visit()
        return self

    def __exit__(self, *_):
        log = self.browser.get_log("browser")
        self.browser.quit()
        # A script's error shows here, and so does anything that the page's policy had to block.
        assert log == [], log

    def visit(self):
        self.browser.get((self.folder / "review.html").as_uri())

    def start_afresh(self):
        """As on another machine."""
        self.script("localStorage.clear()")
        self.visit()

    def script(self, code, *arguments):
        return self.browser.execute_script(code, *arguments)

    def press(self, *keys):
        webdriver.ActionChains(self.browser, duration=0).send_keys(*keys).perform()

    def hold(self, key, text):
        """Sends `key` as a keyboard does while it is held down."""
        event = {"key": key, "text": text, "windowsVirtualKeyCode": ord(text.upper())}
        for repeat in range(6):
            self.browser.execute_cdp_cmd("Input.dispatchKeyEvent", {"type": "keyDown", "autoRepeat": repeat > 0, **event})
        self.browser.execute_cdp_cmd("Input.dispatchKeyEvent", {"type": "keyUp", "key": key})

    def button(self, label, within="#review", index=0):
        """The visible button whose text starts with `label`."""
        code = """return [...document.querySelectorAll(`${arguments[0]} button`)]
            .filter((node) => node.checkVisibility() && node.textContent.startsWith(arguments[1]))"""
        return self.script(code, within, label)[index]

    def click(self, label, within="#review", index=0):
        self.button(label, within, index).click()

    def box(self, name):
        return self.browser.find_element("css selector", f'#editor [aria-label="{name}"]')

    def choose(self, name, option):
        Select(self.box(name)).select_by_visible_text(option)

    def enter(self, text):
        """Types over what the box with the cursor holds."""
        self.script("document.activeElement.select()")
        self.press(Keys.BACKSPACE, text, Keys.ENTER)

    def correct(self, text):
        self.press("e")
        self.enter(text)

    def find(self, name):
        self.press("/")
        self.enter(name)

    def texts(self, selector):
        return self.script("return [...document.querySelectorAll(arguments[0])].map((node) => node.textContent)", selector)

    def expect(self, selector, *wanted):
        assert self.texts(selector) == list(wanted), f"{selector} is {self.texts(selector)}, not {list(wanted)}"

    def says(self, selector, words):
        shown = self.browser.find_element("css selector", selector).text
        assert words in shown, f"{selector} is {shown!r}, without {words!r}"

    def wait_for(self, condition):
        WebDriverWait(self.browser, 60, 0.05).until(lambda _: condition())

    def save(self, name="decisions.json"):
        """Saves the decisions under `name`, and gives the runs in them."""
        path = self.folder / "decisions.json"
        path.unlink(missing_ok=True)
        self.click("Save decisions")
        self.wait_for(lambda: path.exists() and path.stat().st_size and not list(self.folder.glob("*.crdownload")))
        return json.loads(path.replace(self.folder / name).read_text(encoding="utf-8"))["runs"]

    def open(self, name):
        self.script("document.getElementById('notice').textContent = ''")
        self.browser.find_element("id", "file").send_keys(str(self.folder / name))
        self.wait_for(lambda: self.texts("#notice:not(:empty), #merge:not([hidden])"))

    def use_theme(self, theme):
        features = [{"name": "prefers-color-scheme", "value": theme}]
        self.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})

    def least_contrast(self):
        """WCAG's ratio for the visible text that has the least, and that text."""
        return self.script(LEAST_CONTRAST)


LEAST_CONTRAST = """
const channels = (colour) => colour.match(/[\\d.]+/g).map(Number);
const over = ([r, g, b, alpha = 1], below) => [r, g, b].map((own, index) => own * alpha + below[index] * (1 - alpha));
const behind = (node) => (node ? over(channels(getComputedStyle(node).backgroundColor), behind(node.parentElement)) : [255, 255, 255]);
const linear = (channel) => (channel / 255 <= 0.04045 ? channel / 255 / 12.92 : ((channel / 255 + 0.055) / 1.055) ** 2.4);
const luminance = ([r, g, b]) => 0.2126 * linear(r) + 0.7152 * linear(g) + 0.0722 * linear(b);
const opacity = (node) => (node ? getComputedStyle(node).opacity * opacity(node.parentElement) : 1);
const found = [];
for (const node of document.querySelectorAll("body *")) {
  const hasText = [...node.childNodes].some((child) => child.nodeType === Node.TEXT_NODE && child.data.trim());
  if (!node.checkVisibility() || !(hasText || node.matches("textarea, input, select"))) continue;
  const style = getComputedStyle(node, node.placeholder && !node.value ? "::placeholder" : null);
  const [r, g, b, alpha = 1] = channels(style.color);
  const both = [over([r, g, b, alpha * opacity(node)], behind(node)), behind(node)].map(luminance);
  found.push([(Math.max(...both) + 0.05) / (Math.min(...both) + 0.05), node.outerHTML.slice(0, 100)]);
}
return found.sort((a, b) => a[0] - b[0])[0];
"""
