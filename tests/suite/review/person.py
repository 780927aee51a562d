"""A person at the review page. `browser.rs` writes the page, names a scenario, and reads what is saved."""

import json
import re
import sys
import time
from pathlib import Path

from page import Page
from selenium import webdriver
from selenium.webdriver.common.keys import Keys

scenario, folder = sys.argv[1], Path(sys.argv[2])
given = json.loads((folder / "given.json").read_text(encoding="utf-8"))


def decided(tab="doubts"):
    return int(page.texts(f"#{tab} small")[0].split()[0])


def shows_after_correction(text, wanted):
    page.correct(text)
    page.press("k")
    page.expect("#value", wanted)


def refuses(text, words):
    before = decided()
    page.correct(text)
    page.says("#refusal", words)
    assert decided() == before
    page.press(Keys.ESCAPE)


def numbers():
    page.find("cash")
    page.click("No value")
    page.says("#refusal", "Total must have a value")
    for text in ["much", "12.50.1", "1,25,0", "50¢", "12 M$", "12 50", "1e3", "12.50 CR", "--1", "$", "1.2,50"]:
        refuses(text, "must be a number")
    for text in ["-1", "(12.50)", "12.50-", "-$3"]:
        refuses(text, "at least 0")
    refuses("12345678901234567.89", "more digits")
    refuses("1.250", "two ways")
    assert decided() == 0
    for text in ["12,50", "$12.50", " 12.50 € ", "EUR 12,50", "R$ 12,50", "012.50"]:
        shows_after_correction(text, "12.50")
    for text in ["1,250.75", "1.250,75", "1 250,75", "CHF 1'250.75"]:
        shows_after_correction(text, "1250.75")
    shows_after_correction("0,125", "0.125")
    shows_after_correction("12,34,567", "1234567")
    page.correct("1,250")
    page.expect("#refusal button", "1250", "1.25")
    page.click("1250", "#refusal")


def types():
    page.find("date")
    refuses("30 February 2024", "must be a date")
    refuses("5/6/24", "must be a date")
    for text in ["21/05/2024", "5/21/2024", "21st May 2024", "May 21, 2024", "2024-5-21"]:
        shows_after_correction(text, "2024-05-21")
    page.correct("05/06/2024")
    page.expect("#refusal button", "5 June 2024", "6 May 2024")
    page.click("5 June")

    page.find("card")
    page.press("e")
    page.expect("#editor option", "Choose…", "cash", "card")
    page.choose("Paid by", "cash")
    page.click("Accept")
    page.find("note")
    page.click("No value")

    # Fields that the answer leaves out can be filled in, and emptied again.
    page.find("good")
    page.click("No value", "#value")
    page.enter("007")
    page.click("No value", "#value")
    page.enter("2,50")
    page.click("7", "#value")
    page.enter("2.5")
    page.says("#refusal", "whole number")
    page.press(Keys.ESCAPE)
    page.find("cash")
    page.press("j")
    for old, new in [("No value", "1"), ("1", "")]:
        page.click(old, "#value", -1)
        page.enter(new)


def typed_then_accepted():
    page.find("cash")
    page.press("e", "91.70")
    # Nothing else takes it away either.
    for leave in [lambda: page.click("Spot checks"), lambda: page.click("Save"), lambda: page.click("Another reading")]:
        leave()
        page.says("#refusal", "You have typed a change")
    page.click("Accept")
    page.press("k")
    page.expect("#value", "91.70")
    page.click("Accept")


def nothing_is_missing():
    page.click("Spot checks")
    page.find("good")
    page.press("a" * (page.script("return queue.length") - 1))
    page.expect("#ask", "Is anything missing?")
    page.press("n")
    page.says("#decision", "Nothing more is missing")


def one_decision():
    page.click("Spot checks")
    page.find("good")
    webdriver.ActionChains(page.browser, duration=0).double_click(page.button("Accept")).perform()
    assert decided("spot-checks") == 1
    page.script("arguments[0].focus()", page.button("Accept"))
    page.hold("Enter", "\r")
    assert decided("spot-checks") == 2
    page.hold("a", "a")
    assert decided("spot-checks") == 3
    page.hold("e", "e")
    page.hold("Enter", "\r")
    assert decided("spot-checks") == 4


def older_file():
    page.find("cash")
    page.correct("90")
    page.find("card")
    page.press("1")
    page.save("older.json")
    page.start_afresh()
    for name in ["cash", "date"]:
        page.find(name)
        page.press("1")
    page.open("older.json")
    page.says("#merge", "differs from 1 decision that you have made here, in cash")
    assert decided() == 2
    page.click("Use the file")
    page.find("cash")
    page.expect("#value", "90")
    page.press("u")
    page.expect("#value", "91.7")
    page.open("older.json")
    page.click("Keep mine")
    page.says("#notice", "Took 1 decision")


def add_by_hand(name):
    page.find("short")
    page.click("Add a row")
    page.press(name, Keys.TAB, "5", Keys.TAB, "8.75", Keys.ENTER)


def two_reviewers():
    def added():
        page.find("short")
        return page.texts("#value .added td:nth-child(2)")

    add_by_hand("olive oil")
    page.save("ann.json")
    page.start_afresh()
    page.find("short")
    page.click("Add", ".missing", 1)
    page.press("Olive oil", Keys.TAB, "5", Keys.TAB, "8.75", Keys.ENTER)
    for choice, wanted in [("Use the file", ["olive oil"]), ("Keep mine, and add its", ["Olive oil", "olive oil"])]:
        page.open("ann.json")
        page.says("#merge", "may be the same rows")
        page.click(choice)
        assert added() == wanted
        page.press("u")
        page.expect("#notice", "Took back a file’s decisions about short.")
    page.open("ann.json")
    page.click("Keep mine, and add the rest")
    assert added() == ["Olive oil"]
    # Rows that the page offered are known to be two.
    page.save("bob.json")
    page.start_afresh()
    page.find("short")
    page.press("e", Keys.ENTER)
    page.open("bob.json")
    page.expect("#notice", "Took 1 decision from the file.")


def edited_files():
    key = page.script("return runs.find((run) => run.id === 'good').key")
    rows = [{"list": "lines", "before": at, "value": {"name": "Jam", "quantity": 1, "unit_price": 2.5}} for at in [0, -1, 0.5]]
    run = {"run": key, "corrected": {"shop": "Café"}, "added": rows}
    text = json.dumps({"version": 2, "runs": [run]}, ensure_ascii=False, indent=2).replace("\n", "\r\n")
    (folder / "edited.json").write_bytes(text.encode("cp1252"))
    page.open("edited.json")
    page.says("#notice", "Save it as UTF-8")
    assert page.save() == []
    for encoding in ["utf-8", "utf-16-le", "utf-16-be"]:
        page.start_afresh()
        (folder / "edited.json").write_bytes(f"\ufeff{text}".encode(encoding))
        page.open("edited.json")
        page.says("#notice", "Took 2 decisions from the file. 2 earlier decisions did not fit")
        assert page.save()[0]["corrected"] == {"shop": "Café"}
    page.says("#notice", "Use the newest")


def read_again():
    for name in ["cash", "digit"]:
        page.find(name)
        page.correct("12.50")
    (folder / "review.html").write_text(given, encoding="utf-8")
    page.visit()
    page.says("#about", "earlier decisions about cash were for another reading")
    page.find("cash")
    page.press("n")
    assert "earlier" not in page.texts("#about")[0]


def typed_form():
    page.click("Not read")
    page.press("e", "Okafor", Keys.ESCAPE)
    page.says("#refusal", "will be lost")
    assert page.box("Shop").get_attribute("value") == "Okafor"
    page.click("Discard it")
    page.expect("#editor textarea")
    # A key meant for the question must not drop what was typed for another value.
    page.find("note")
    page.browser.find_element("css selector", "#whole summary").click()
    page.wait_for(lambda: page.texts("#whole-value table"))
    page.click("Okafor", "#whole-value")
    page.press("Acme")
    page.script("document.getElementById('review').focus()")
    page.press("n")
    page.says("#refusal", "You have typed a change")
    page.click("Accept")


def rejected_reply():
    page.click("Not read")
    page.says("#reasons", "Check every value")
    page.click("Accept")
    page.says("#refusal", "Total: This must be at least 0")
    page.enter("91.70")
    page.says("#refusal", "Paid by: This must be one of the choices")
    page.choose("Paid by", "cash")
    page.click("Accept")


def first_version():
    (folder / "first.json").write_text(given, encoding="utf-8")
    page.open("first.json")
    page.expect("#notice", "Took 5 decisions from the file.")
    keys = page.script("return Object.fromEntries(runs.map((run) => [run.id, run.key]))")
    corrected = {"cash": {"total": "12,50", "shop": None}, "extra": {"items[1]": None}, "digit": {"total": "1,250"}}
    runs = [{"run": keys[name], "corrected": values} for name, values in corrected.items()]
    (folder / "bad.json").write_text(json.dumps({"version": 1, "runs": runs + [{"run": "0" * 64}]}))
    page.open("bad.json")
    for words in ["Took 2 decisions", "2 earlier decisions did not fit", "1 other document"]:
        page.says("#notice", words)


def search():
    code = """return Array.from({length: 1000}, (_, id) => `${id}`).filter((id) => {
        document.getElementById("search").value = id;
        document.getElementById("search").dispatchEvent(new Event("input"));
        return document.getElementById("name").textContent !== id;
    })"""
    assert page.script(code) == []
    page.find("1000")
    page.expect("#about", "Nothing was found.")
    page.press("aenr1")
    page.find("7")
    page.click("Okafor", "#value")
    page.enter("Acme")


def padded_text():
    page.find("note")
    for text in ["", "   "]:
        refuses(text, "Type a value")
    # The letters of a correction are not commands.
    page.correct("  Paid in full\u00a0 ")
    page.find("good")
    page.click("Okafor", "#value")
    page.enter(" x ")
    page.says("#refusal", "at least 2 characters")
    page.enter(" ")
    page.says("#refusal", "must have a value")
    page.press(Keys.ESCAPE)


def wrong_files():
    page.find("cash")
    page.press("1")
    files = [b"", b"id,total\n1,2", b"\x89PNG\xff", b"null", b"[]", b'{"version": 1}', b'{"version": 1, "runs": [null]}']
    files += [b'{"version": 2, "runs": [{"run": "a", "accepted": 7}]}', b'{"version": 2, "runs": [{"run": "a", "corected": {}}]}']
    for content in files:
        (folder / "other.json").write_bytes(content)
        page.open("other.json")
        page.expect("#notice", "other.json is not a file of decisions. Choose one that “Save decisions” made.")
    (folder / "later.json").write_text('{"version": 3, "runs": []}')
    page.open("later.json")
    page.says("#notice", "a newer version")


def stale_messages():
    page.find("cash")
    page.correct("much")
    page.press("1")
    page.expect("#refusal", "")
    page.press(Keys.ESCAPE, "n")
    page.says("#refusal", "must have a value")
    page.press("j")
    page.expect("#refusal", "")
    page.open("given.json")
    page.click("To check")
    page.expect("#notice", "")

    count = page.script("return queue.length")
    page.press("a" * count)
    page.says("#about", "All decided")
    page.press("t")
    assert "All decided" not in page.texts("#review")[0]
    page.click("To check")
    page.press("u")
    assert "All decided" not in page.texts("#review")[0]
    page.press("u" * count)


def scrolling():
    in_view = """const row = document.querySelector("#queue [aria-current]").getBoundingClientRect();
        const box = document.getElementById("scroller").getBoundingClientRect();
        return row.top >= Math.max(box.top, 0) && row.bottom <= Math.min(box.bottom, innerHeight)"""
    page.click("Spot checks")
    for keys in ["j" * 14, "j" * 60, "k" * 30, "g"]:
        page.press(keys)
        assert page.script(in_view), keys
    # The list can be scrolled by hand to its end, too.
    page.script("document.getElementById('scroller').scrollTop = 1e6")
    page.wait_for(lambda: not page.texts("#queue [aria-current]"))
    page.browser.find_element("css selector", "#queue li:last-child").click()
    at, count = page.texts("#position")[0].split(" of ")
    assert at == count


def undo_after_reload():
    page.find("cash")
    page.press("1")
    page.find("extra")
    page.press("r")
    page.find("cash")
    page.correct("5")
    page.visit()
    page.press("u")
    page.expect("#name", "cash")
    page.expect("#value", "91.7")
    page.visit()
    page.press("u")
    assert decided() == 1


def tour():
    """Goes through every kind of screen, and leaves no decision."""
    for tab in ["To check", "Not read", "All documents"]:
        page.click(tab)
        for _ in range(page.script("return queue.length")):
            yield
            page.press("j")
    page.find("cash")
    page.correct("1,250")
    yield
    page.click("1250")
    page.press("k")
    yield
    page.save("tour.json")
    yield
    page.press("u1")
    page.open("tour.json")
    yield
    page.press("u")
    page.find("short")
    page.press("e")
    yield
    page.press(Keys.ENTER)
    yield
    page.find("extra")
    page.press("r")
    page.find("extra")
    page.browser.find_element("css selector", "#whole summary").click()
    page.wait_for(lambda: page.texts("#whole-value table"))
    yield
    page.press("uu")
    page.open("given.json")
    yield


def contrast():
    for theme in ["light", "dark"]:
        page.use_theme(theme)
        page.visit()
        page.script("for (const part of document.querySelectorAll('#report, #report details')) part.open = true")
        ratios = [page.least_contrast()]
        page.visit()
        ratio, text = min(ratios + [page.least_contrast() for _ in tour()])
        print(f"{theme}: the least contrast is {ratio:.1f} to 1")
        assert ratio >= 4.5, text


def words():
    jargon = re.compile(r"\b(null|opinions?|paths?|runs?|json|true|false|undefined|schema|string|integer)\b|[\[\]{}_\"]", re.I)
    for _ in tour():
        shown = re.sub(r"\w+\.json", "", page.script("return document.body.innerText"))
        assert not jargon.search(shown), shown
    page.find("extra")
    assert "Lines › Row 5 › Unit price" in page.texts("#queue span")


def rows():
    page.find("short")
    page.expect("#ask", "Is anything missing?")
    page.expect("#value .number", "1", "?", "2", "?", "3")
    page.expect("#value q", "Basmati rice   7    3.25", "Olive oil      5    8.75")
    page.click("Add", ".missing", 1)
    page.press("Olive oil", Keys.ENTER)
    page.says("#refusal", "Quantity: This must have a value")
    page.press("5", Keys.TAB, "8,75", Keys.ENTER)
    # The other reading has this row, so it is filled in already.
    page.press("e")
    page.click("Add this row")
    page.expect("#value .number", "1", "New", "2", "New", "3")
    page.press("n")

    page.find("extra")
    page.says("#card", "Caviar")
    page.click("Remove this row")
    page.expect("#title", "Lines › Row 5 › Unit price")
    page.press("1")

    page.find("good")
    for _ in range(5):
        page.click("Remove", "#value")
    page.says("#refusal", "Lines must have at least 1 row")
    for _ in range(4):
        page.click("Restore", "#value")
    page.click("Add a row")
    page.press("Jam", Keys.TAB, "1", Keys.TAB, "2.50")
    page.choose("Where the row goes", "At the top")
    page.click("Add this row")

    saved = page.save("rows.json")
    page.start_afresh()
    page.open("rows.json")
    assert page.save() == saved


def failed_runs():
    page.click("Not read")
    page.expect("#name", "garbled")
    page.click("Accept")
    page.says("#refusal", "must have a value")
    page.click("Leave it out")
    page.expect("#name", "torn")
    page.says("#passages", "Rye bread")
    page.says("#reasons", "Not found: Total.")
    assert page.box("Shop").get_attribute("value") == "Okafor & Sons"
    page.correct("91,70")
    assert decided("failed") == 2


def same_rules():
    code = """const [id, json] = arguments;
        return faultAt(partsOf(runs.find((run) => run.id === id)).get("x"), parseExactly(json)) ?? null"""
    for run, value, is_valid in given:
        fault = page.script(code, run, value)
        assert (fault is None) == is_valid, (run, value, fault)
    # Each type has a form, which gives back the value that it was opened with.
    page.click("All documents")
    count = page.script("return queue.length")
    page.press(*["e", Keys.ENTER] * count)
    assert [(run["accepted"], run["corrected"]) for run in page.save()] == [([""], {})] * count


def hostile_text():
    for number, text in enumerate(given):
        shown = text.replace("\u202e", "\\u{202e}").replace("\0", "\\u{0}")
        page.find(f"run {number}:")
        for selector in ["#title", "#value", "#passages .task"]:
            page.expect(selector, shown)
        page.expect("#passages pre", f"😀 {shown}\nfound it")
        page.expect("#passages mark.other", "found it")
        page.press("e")
        page.expect("img, iframe, svg, a, base, link, plaintext")
        page.press(Keys.ESCAPE, "1e")
        page.expect("img, iframe, svg, a, base, link, plaintext")
        page.press(Keys.ESCAPE)
    assert decided() == len(given)
    assert len(page.texts("script")) == 2 and page.browser.title == "Extraction report"


def exact_values():
    page.expect("#value", "9007199254740993")
    refuses("18446744073709551616", "at most 18446744073709551615")
    page.correct("9 007 199 254 740 995")
    page.click("All documents")
    for old, new in [("1", str(2**128 - 1)), ("1", "12345678901234567890,10"), ("x", "007"), ("x", "007")]:
        page.click(old, "#value")
        page.enter(new)
    page.click("Change", "#value", -1)
    page.choose("The kind of Payment", "Card")
    page.box("Last digits").send_keys("0042", Keys.ENTER)
    # Corrections inside a value are kept when it is then corrected whole.
    page.click("Change", "#value")
    page.box("note").click()
    page.enter("new")


def lacking_entries():
    page.find("nuts")
    page.press("r")
    assert decided() == 0
    page.press("1")
    page.find("pins")
    page.press("n")
    page.find("screws")
    page.press("1")


def two_windows():
    first = page.browser.current_window_handle
    page.browser.switch_to.new_window("tab")
    page.visit()
    page.find("extra")
    page.press("r")
    page.browser.switch_to.window(first)
    page.wait_for(lambda: decided() > 0)
    page.find("extra")
    page.press("j1")


def no_rules():
    page.says("#no-rules", "cannot check")
    page.find("cash")
    page.correct("12,50")
    for name, keys in [("digit", ["1"]), ("lost", ["e", Keys.ENTER, "n"]), ("extra", ["r"])]:
        page.find(name)
        page.press(*keys)


def folder_of_receipts():
    """The command line's test. The price of one receipt's salt is left in doubt."""
    page.find("Digit")
    page.correct("8,95 €")
    page.find("Extra")
    page.expect("#value", "Caviar")
    page.click("Remove this row")
    page.find("Short")
    page.click("Add", ".missing")
    page.press("Basmati rice", Keys.TAB, "3.25", Keys.ENTER)
    page.click("Nothing is missing")
    page.find("Clean")
    page.click("No value", "#value")
    page.enter("21 June 2024")
    page.click("Not read")
    page.press("e", "Mute")
    page.click("Add a row")
    page.press("Sundries", Keys.TAB, "8.95")
    page.box("Total").send_keys("$8.95", Keys.ENTER)
    page.correct("8.95")


def many_runs():
    began = time.monotonic()
    page.visit()
    page.expect("#doubts small", "0 of 10000")
    opened = time.monotonic()
    page.press("1" * 200)
    assert decided() == 200
    size, each = (folder / "review.html").stat().st_size / 1e6, (time.monotonic() - opened) / 200
    print(f"{size:.1f} MB, opened in {opened - began:.1f} s, {1000 * each:.0f} ms for a decision")
    assert len(page.texts("#review *")) < 250
    # With every run decided, the browser's storage must still hold them.
    page.script("takeStep(queue.map(({ run, field }) => ({ run, slot: field.path, decision: field.doubt.others[0].json })), tab)")
    page.visit()
    assert decided() == 10000


with Page(folder) as page:
    globals()[scenario]()
    page.save()
