# SPDX-License-Identifier: GPL-2.0-or-later
"""`report --format html`, opened in headless Chromium."""
import os
import pathlib
import re
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.wait import WebDriverWait

import perfdata
from harness import build, run
from owned import line_of, owned_fixture, owned_program_fixture  # noqa: F401
from touches import Touches, touches_fixture  # noqa: F401

CHROMIUM_FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
                  "--disable-background-networking", "--disable-component-update",
                  "--disable-sync", "--disable-dev-shm-usage", "--window-size=1400,1000"]
HOSTILE = ["<script>", "</script><b>", "<!--", "@@data@@&amp;"]


class Page:
    def __init__(self, browser):
        self.browser = browser

    def open(self, *options, tab="#Types"):
        path = pathlib.Path("report.html").absolute()
        path.write_text(run("report", "--format", "html", *options).stdout)
        self.browser.get("about:blank")
        self.browser.get(path.as_uri() + tab)
        return path.read_text()

    def find(self, selector):
        return self.browser.find_element("css selector", selector)

    def each(self, selector, expression="node.textContent"):
        """The expression's value for each visible match."""
        return self.browser.execute_script(
            "return [...document.querySelectorAll(arguments[0])]"
            f".filter(node => node.checkVisibility()).map(node => {expression})", selector)

    def cells(self, selector):
        return self.each(selector, "[...node.cells].map(cell => cell.textContent)")

    def press(self, *keys):
        webdriver.ActionChains(self.browser).send_keys(*keys).perform()

    def wait_for(self, selector, text):
        WebDriverWait(self.browser, 60, 0.05).until(lambda _: text in self.each(selector))


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    for flag in CHROMIUM_FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    with webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options) as driver:
        yield driver


@pytest.fixture
def page(browser):
    yield Page(browser)
    assert browser.get_log("browser") == []


@pytest.fixture
def mixed(touches):
    """A hundred samples. Two threads take turns at `id` and `state` of one object."""
    recording = touches.recording(perfdata.Event(fields=perfdata.BASIC | perfdata.ADDR))
    for _ in range(20):
        recording.sample(touches.at("load_id"), addr=0x10010, count=2)
        recording.sample(touches.at("store_state"), addr=0x10008, tid=77, cpu=1)
    recording.sample(touches.at("matches"), addr=0x10010, count=20)
    recording.sample(touches.at("linked_after"), addr=0x20000, count=15)
    recording.sample(touches.at("add", "lea"), count=5)
    return recording.write()


def test_it_opens_on_the_hottest_type_with_map_layout_sharing_and_advice(page, mixed):
    markup = page.open()
    assert not re.search(r"https?:|<link|\bsrc=|url\(|@import", markup)
    assert re.search(r"^100 samples.*typed 95\.0%", page.find("#summary").text, re.S)
    assert page.each("h2") == ["Conn"]
    # Each piece is as wide as its bytes, in the place of its offset.
    pieces = page.each(".bytes .piece", "[node.title, Math.round(64 * (node.offsetLeft - "
                       "node.parentNode.offsetLeft) / node.parentNode.offsetWidth)]")
    assert pieces[:6] == [
        ["next: no samples; 8 bytes at 0", 0], ["state: 25.0%, written; 1 byte at 8", 8],
        ["hole, 7 bytes at 9", 9], ["id: 75.0%; 8 bytes at 16", 16],
        ["name: no samples; 40 bytes at 24", 24], ["name: no samples; 8 bytes at 64", 0]]
    assert [row[1:6] for row in page.cells(".layout .touched")] == [
        ["", "25.0%", "8", "1", "char state"], ["75.0%", "", "16", "8", "long int id"]]
    page.find(".piece.heat5").click()
    assert [row[:3] for row in page.cells(".users tbody tr")] == [
        ["50.0%", "load", "load_id"], ["25.0%", "load", "matches"]]
    assert "false sharing" in page.each(".facts .finding")
    assert {"Conn.id", "Conn.state"} <= set(page.each("#sharing + div td"))
    assert run("advise", "--data-type=Conn").stdout.count(page.find("#advice + div p").text) == 1


def test_the_page_has_the_warnings_once(page, touches):
    recording = touches.recording()
    recording.sample(touches.at("load_id"))
    recording.lost(9)
    recording.write()
    with open("perf.data", "r+b") as file:
        file.truncate(len(file.read()) - 8)
    page.open()
    messages = run("report", "--format", "html").stderr.replace("datatype-prof: ", "").splitlines()
    assert len(messages) > 1 and messages[0].startswith("warning: ")
    assert {page.each("#summary p").count(message) for message in messages} == {1}


def test_types_are_sorted_searched_and_chosen_by_keyboard(page, mixed):
    page.open()
    assert page.cells("#types tbody tr")[1] == ["struct link", "15.0%", "", "16"]
    page.press("/", Keys.TAB, Keys.ENTER)
    assert page.each("#types a") == ["(no access)", "Conn", "struct link"]
    page.press(Keys.ENTER)
    assert page.each("#types a") == ["struct link", "Conn", "(no access)"]
    page.press("/", "LINKED_a")
    assert page.each("#types a") == ["struct link"] and page.each("#found") == ["1 of 3 rows"]
    page.press(Keys.ENTER)
    page.wait_for("h2", "struct link")
    page.press("/", Keys.BACKSPACE, Keys.DOWN, Keys.DOWN, Keys.DOWN)
    page.wait_for("h2", "(no access)")
    assert page.cells(".users tbody tr")[0][:3] == ["100.0%", "", "add"]


def luminance(colour):
    red, green, blue = (((int(part) / 255 + 0.055) / 1.055) ** 2.4
                        for part in re.findall(r"\d+", colour)[:3])
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_heat_is_told_by_lightness_and_text_has_contrast(page, mixed, scheme):
    page.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {
        "features": [{"name": "prefers-color-scheme", "value": scheme}]})
    page.open()
    pairs = [list(map(luminance, pair)) for pair in page.each(
        "body, .legend .piece:not(.hole, .written)",
        "[getComputedStyle(node).backgroundColor, getComputedStyle(node).color]")]
    assert (pairs[0][0] < 0.5) == (scheme == "dark")
    heats = [background for background, _ in pairs[2:]]
    assert len(set(heats)) == 5 and heats == sorted(heats, reverse=scheme == "light")
    assert all((max(pair) + 0.05) / (min(pair) + 0.05) >= 4.5 for pair in pairs)


def test_names_stay_text(page):
    pathlib.Path("box.cc").write_text(
        "struct Point { long x, y; };\n"
        "template <class T> struct Box { long count; T item; char rest[1L << 30]; };\n"
        'extern "C" long peek(Box<Point> *box) { return box->item.y; }\n'
        "int main() {}\n")
    box = Touches(build(pathlib.Path("box.cc").absolute(), "-fpie", "-pie", compiler="g++"))
    recording = box.recording(perfdata.Event("<img src=x>"))
    for tid, name in enumerate(HOSTILE, 1):
        recording.comm(name, tid=tid)
        recording.sample(box.at("peek"), tid=tid)
    markup = page.open("-i", recording.write("<i>.data"))
    assert page.each("h2, #types a") == ["Box<Point>", "Box<Point>"]
    assert page.each("#subject") == ["<i>.data"] and "<img src=x>" in page.find("#summary").text
    assert page.each(".map-row .label") == ["line", "0", "1–16,777,215", "16,777,216"]
    page.find("a[href='#Threads']").click()
    page.wait_for("td", "<script>")
    assert sorted(row[-1] for row in page.cells("#Threads-view tbody tr")) == sorted(HOSTILE)
    assert markup.count("<script") == 2 and "Box&lt;Point&gt;.item.y" in markup


def test_a_recording_without_samples_is_still_a_page(page, touches):
    touches.recording().write()
    page.open()
    assert page.each("#type") == ["There are no samples to show."]


def test_cold_details_give_way_to_keep_the_file_small(page):
    names = [f"wide{index}" for index in range(12)]
    members = "".join(f"long {'m' * 500}{index};" for index in range(500))
    pathlib.Path("wide.c").write_text("".join(
        f"struct {name} {{ long x; {members} }};\n"
        f"__attribute__((noipa)) long get_{name}(struct {name} *p) {{ return p->x; }}\n"
        for name in names) + "int main(void) {}\n")
    wide = Touches(build(pathlib.Path("wide.c").absolute(), "-fpie", "-pie"))
    recording = wide.recording()
    for index, name in enumerate(names):
        recording.sample(wide.at(f"get_{name}"), count=20 - index)
    recording.write()
    assert 3_500_000 < len(page.open().encode()) < 5_000_000
    assert page.each("#types a") == [f"struct {name}" for name in names]
    assert page.each(".fold") == ["62 lines without samples"]
    page.find("#types tr:last-child a").click()
    page.wait_for("h2", "struct wide11")
    assert "left out" in page.find("#type").text


def test_it_opens_on_owners_and_a_click_leads_to_paths_types_and_code(page, owned):
    markup = page.open(tab="")
    assert page.cells("#owners .owner")[0][1:4] == [
        "35.0%", "Book.levels", "std::map<int, Level>: nodes read"]
    page.find("#owners .owner:nth-child(2)").click()
    assert page.each("#owners h3") == ["paths", "types", "code"]
    assert page.cells(".parts tr")[1:] == [
        ["100.0%", "store", "float"],
        ["100.0%", "store", "set_speed " + line_of("book->columns.dx[index] = speed;")]]
    assert "= speed" not in markup
    page.find("#owners p .link").click()
    page.wait_for("h2", "shop::Book")
    assert ["float *dx", "20.0%"] in [row[5:7] for row in page.cells(".layout .touched")]
