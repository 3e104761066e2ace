# SPDX-License-Identifier: GPL-2.0-or-later
"""`--format html`, opened in headless Chromium."""
import base64
import json
import os
import pathlib
import re
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.wait import WebDriverWait

import patches
import perfdata
from harness import build, run
from owned import line_of, owned_fixture, owned_program_fixture  # noqa: F401
from touches import Touches, touches_fixture  # noqa: F401

CHROMIUM_FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
                  "--disable-background-networking", "--disable-component-update",
                  "--disable-sync", "--disable-dev-shm-usage"]
HOSTILE = ["<script>", "</script><b>", "<!--", "@@data@@&amp;"]
CONTRAST = (pathlib.Path(__file__).parent / "contrast.js").read_text()
WIDE, NARROW = 1400, 360


class Page:
    def __init__(self, browser):
        self.browser = browser
        self.emulate()

    def emulate(self, width=WIDE, scheme="light", height=700):
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})
        self.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {
            "features": [{"name": "prefers-color-scheme", "value": scheme}]})

    def load(self, address):
        self.browser.get("about:blank")
        self.browser.get(address)

    def open(self, *options, at="#view=types", command="report"):
        path = pathlib.Path("report.html").absolute()
        path.write_text(run(command, "--format", "html", *options).stdout)
        self.load(path.as_uri() + at)
        return path.read_text()

    def find(self, selector):
        return self.browser.find_element("css selector", selector)

    def value(self, expression):
        return self.browser.execute_script(f"return {expression}")

    def each(self, selector, expression="node.textContent"):
        """The expression's value for each visible match."""
        return self.browser.execute_script(
            "return [...document.querySelectorAll(arguments[0])]"
            f".filter(node => node.checkVisibility()).map(node => {expression})", selector)

    def cells(self, selector):
        return self.each(selector, "[...node.cells].map(cell => cell.textContent)")

    def agrees(self, where, *command):
        """Whether the command prints the rows of the table there."""
        rows = self.cells(f"{where} tbody tr:not(.rule)")
        shown = [" ".join(" ".join(row).split()) for row in rows]
        printed = [" ".join(line.split()) for line in run(*command).stdout.splitlines()]
        return shown and [row for row in shown if row not in printed] == []

    def press(self, *keys):
        webdriver.ActionChains(self.browser).send_keys(*keys).perform()

    def wait_for(self, selector, text):
        WebDriverWait(self.browser, 60, 0.02).until(lambda _: text in self.each(selector))

    def is_in_sight(self, selector):
        box = self.each(selector, "node.getBoundingClientRect().toJSON()")[0]
        return -1 <= box["top"] < self.value("innerHeight") - 10


def section(name):
    return f"[data-section='{name}']"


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


def test_a_type_has_its_map_layout_sharing_and_advice(page, mixed):
    markup = page.open()
    assert not re.search(r"https?:|<link|\bsrc=|url\(|@import", markup)
    assert page.value("performance.getEntriesByType('resource')") == []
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
    assert page.agrees(section("sharing"), "sharing", "--data-type=Conn")
    assert page.agrees(section("diagnosis"), "advise", "--data-type=Conn")
    assert page.agrees(section("callers"), "callers", "Conn")
    assert "false sharing" in page.each(".entry .flag")
    page.find(".piece.heat5").click()
    page.wait_for(".opened h4", "id")
    assert [row[:3] for row in page.cells(".opened [aria-label=Code] tbody tr")] == [
        ["50.0%", "load", "load_id"], ["25.0%", "load", "matches"]]
    assert page.agrees(".opened [aria-label=Callers]", "callers", "Conn.id")


def test_each_finding_stands_once_on_its_type_and_on_its_owners(page, touches):
    recording = touches.recording(perfdata.Event(fields=perfdata.BASIC | perfdata.ADDR))
    for _ in range(50):
        recording.sample(touches.at("store_state"), addr=0x10008)
        recording.sample(touches.at("store_state"), addr=0x10008, tid=77, cpu=1)
    recording.write()
    [finding] = json.loads(run("advise", "--data-type=Conn", "--format", "json").stdout)["findings"]
    page.open(at="")
    assert page.each(".finding b")[0].startswith("true sharing")
    page.find(".finding a").click()
    page.wait_for("h2", "Conn")
    assert page.each(".finding p")[1] == finding["evidence"] + "."
    assert page.each(section("diagnosis"))[0].count(finding["evidence"]) == 1


def test_addresses_survive_a_new_tab_back_forward_and_reload(page, owned):
    markup = page.open(at="")
    assert page.each("h2") == ["Book.levels"] and "= speed" not in markup
    assert page.each(".entry .note")[0] == "std::map<int, Level>: nodes read"
    page.find("li:nth-child(2) .entry").click()
    page.wait_for("h2", "Book.columns.dx[]")
    assert page.cells(f"{section('code')} tbody tr") == [
        ["100.0%", "store", "set_speed " + line_of("book->columns.dx[index] = speed;")]]
    assert page.agrees(section("callers"), "callers", "--owner=Book.columns.dx[]")
    owner = page.browser.current_url
    page.find(".pane p a[href*=member]").click()
    page.wait_for(".opened h4", "columns.dx")
    assert page.cells(".chosen")[0][5:7] == ["float *dx", "20.0%"]
    member = page.browser.current_url
    page.browser.back()
    page.wait_for("h2", "Book.columns.dx[]")
    page.find(f"{section('code')} a").click()
    page.wait_for("h2", "set_speed")
    function = page.browser.current_url
    page.browser.back()
    page.wait_for("h2", "Book.columns.dx[]")
    assert page.value("document.activeElement.href") == function
    page.browser.forward()
    page.wait_for("h2", "set_speed")
    page.browser.refresh()
    assert page.each("h2") == ["set_speed"] and function.endswith("#function=set_speed")
    page.emulate(height=350)
    page.load(page.each(".entry", "node.href")[-1])
    assert page.is_in_sight(".entry[aria-current=true]")
    page.emulate()
    page.load(member)
    assert page.each("h2, .opened h4") == ["shop::Book", "columns.dx"]
    assert page.is_in_sight(".chosen") and page.is_in_sight(".entry[aria-current=true]")
    page.load(owner)
    assert page.each("h2") == ["Book.columns.dx[]"]
    page.load(owner + "gone")
    assert page.each("#astray") == ["This page has no owner called Book.columns.dx[]gone."]
    page.load(member.replace("columns.dx", "gone"))
    assert page.each("#astray") == ["This page has no row for the member gone of shop::Book."]
    assert "behind" in page.each("a.piece[href$='member=levels']")[0]


def test_every_link_leads_to_what_it_names(page, owned):
    page.open(at="")
    visited = page.browser.execute_script("""
        const places = new Map([["#view=owners", null]]);
        for (const address of places.keys()) {
          history.replaceState(null, "", address);
          dispatchEvent(new Event("hashchange"));
          places.set(address, [document.getElementById("astray").textContent,
                               Boolean(document.querySelector("main > :not([hidden]) .chosen"))]);
          for (const link of document.querySelectorAll("a[href^='#']:not([href*=section])"))
            if (!places.has(link.hash)) places.set(link.hash, null);
        }
        return Object.fromEntries(places);""")
    assert {address.split("=")[0] for address in visited} == {
        "#view", "#owner", "#type", "#function"}
    assert "#function=forget" in visited, "it only calls"
    assert visited == {address: ["", "&member=" in address] for address in visited}


def test_allocation_sites_and_counts_are_those_of_the_commands(page, touches):
    source = pathlib.Path("cells.c").absolute()
    source.write_text(
        "#include <stdlib.h>\nstruct cell { long value; struct cell *next; } *cells;\n"
        "struct list { long *first; } list;\n"
        "__attribute__((noipa)) void bump(struct list *list) {\n"
        "  for (int i = 0; i < 4000000; i++) __atomic_fetch_add(list->first, 1, 0); }\n"
        "int main(void) { for (int i = 0; i < 5000; i++) {\n"
        "  struct cell *cell = malloc(sizeof(*cell)); cell->next = cells; cells = cell; }\n"
        "  for (int i = 0; i < 3000; i++) for (struct cell *at = cells; at; at = at->next)\n"
        "    __atomic_fetch_add(&at->value, 1, 0);\n"
        "  list.first = calloc(1, sizeof(long)); bump(&list); }\n")
    run("record", "--allocs", "-e", "cpu-clock", "--", build(source))
    page.open(at="#type=struct+cell&section=allocations")
    assert page.cells("[aria-label=Allocations] tbody tr")[0][1:3] == ["5,000", "80,000"]
    assert page.agrees("[aria-label=Allocations]", "allocs", "--data-type=cell")
    assert page.agrees("[aria-label=Leaks]", "allocs", "--leaks", "--data-type=cell")
    assert page.is_in_sight(f"{section('allocations')} h3")
    page.open(at="#owner=cell.value")
    assert page.agrees(section("allocations"), "allocs")
    page.load(page.browser.current_url.split("#")[0] + "#type=struct+list")
    assert page.each(f"{section('allocations')} h4") == ["Reached through list.first[]"]
    assert page.agrees(section("allocations"), "allocs")

    address = touches.at("load_id") - perfdata.PIE_BASE
    pathlib.Path("counts").write_text(
        f"# callgrind format\npositions: instr\nevents: Ir Dr Dw\nob={touches.binary}\n"
        f"fn=load_id\n{address:#x} 1234 1234 0\n")
    page.open("-i", "counts")
    assert "1,234" in page.cells(f"{section('counts')} tbody tr")[0]
    assert page.agrees(section("counts"), "report", "-i", "counts", "-n", "-s", "type,member")


def test_the_patch_is_that_of_advise_unless_source_is_to_be_left_out(page):
    project = patches.Project(body=patches.BODY.replace("near;", "near; /* </script> secret */"))
    page.open()
    saved = page.find("a[download]").get_attribute("href").split(",")[1]
    assert page.each(f"{section('patch')} pre") == [patches.patch()]
    assert base64.b64decode(saved).decode() == patches.patch() and "secret" in patches.patch()
    assert page.each("#source") == ["This page has source text, in its patch for struct item."]
    page.find("#tabs a").click()
    page.wait_for(f"{section('diagnosis')} a[href$='section=patch']", "a patch for struct item")
    assert "--no-source" in run("report", "--format", "html").stderr
    assert not re.search(f"secret|{saved[:40]}", page.open("--no-source"))
    assert page.each("#source") == [] and "advise --patch" in page.find(section("patch")).text
    project.source.unlink()
    page.open()
    assert page.each(f"{section('patch')} p")[0] in patches.refusal()


def test_a_diff_has_its_rows_and_the_cache_lines_of_both_sides(page, touches):
    for name, loads in [("before", 300), ("after", 100)]:
        recording = touches.recording()
        recording.sample(touches.at("load_id"), count=loads)
        recording.sample(touches.at("store_state"), count=100)
        recording.sample(touches.at("linked_after"), count=50)
        recording.write(name)
    page.open("before", "after", command="diff", at="#type=Conn&member=id")
    assert page.agrees(section("changes"), "diff", "before", "after")
    assert page.cells(".chosen")[0][-1] == "id"
    assert page.each("a.heat5", "node.title.split(';')[0]") == [
        "id: 75.0%", "state: 50.0%, written", "id: 50.0%"]
    page.find("#tabs a:last-child").click()
    page.wait_for("td", "(total)")
    assert page.agrees("[aria-label=Table]", "diff", "before", "after")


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


def test_the_keyboard_alone_searches_chooses_and_opens(page, mixed):
    page.open()
    page.press("/", Keys.TAB, Keys.DOWN)
    assert page.each(".entry .label") == ["(no access)", "Conn", "struct link"]
    page.press("/", "LINKED_a")
    assert page.each(".entry .label") == ["struct link"] and "1 of 3 rows" in page.each(".list p")
    page.press(Keys.ENTER)
    page.wait_for("h2", "struct link")
    page.press("/", Keys.BACKSPACE, Keys.DOWN, Keys.DOWN)
    page.wait_for("h2", "Conn")
    page.press(Keys.TAB)
    assert page.value("Boolean(document.activeElement.closest('.pane'))")
    page.press(Keys.TAB * len(page.each(".contents a, .pane summary")), Keys.ENTER)
    page.wait_for(".opened h4", "state")
    assert page.value("document.activeElement.textContent") == "char state"
    assert page.is_in_sight(".chosen")
    page.press(Keys.ENTER)
    WebDriverWait(page.browser, 60, 0.02).until(lambda _: not page.each(".opened"))
    page.press(Keys.ESCAPE, Keys.DOWN)
    page.wait_for("h2", "struct link")


def test_text_bars_and_focus_have_contrast_and_heat_is_told_by_lightness(page, mixed):
    page.open(at="#type=Conn&member=id")
    page.press(Keys.TAB)
    for scheme in ["light", "dark"]:
        page.emulate(scheme=scheme)
        page.browser.refresh()
        found = page.browser.execute_script(CONTRAST)
        assert found["faults"] == [] and found["checked"] > 200
        assert (found["paper"] < 0.5) == (scheme == "dark")
        heats = found["heats"]
        assert len(set(heats)) == 5 and heats == sorted(heats, reverse=scheme == "light")


def test_in_a_narrow_window_details_follow_their_entry_and_nothing_is_cut_off(page, owned):
    page.emulate(NARROW)
    page.open()
    assert page.each("h2") == []
    for at in ["#type=shop::Book&member=levels", "#owner=Book.levels", "#view=sharing"]:
        page.load(page.browser.current_url.split("#")[0] + at)
        assert page.each("html, .scroller", "node.scrollWidth - node.clientWidth") == [0] * len(
            page.each("html, .scroller"))
    page.find("#tabs a").click()
    page.wait_for(".entry .label", "Book.levels")
    page.find("li:nth-child(3) .entry").click()
    page.wait_for("li:nth-child(3) h2", page.each(".entry .label")[2])
    assert page.is_in_sight("h2") and page.is_in_sight(".entry[aria-current=true]")


def test_names_stay_text_and_are_short_until_asked_for(page):
    pathlib.Path("box.cc").write_text(
        "namespace geo::flat { struct Point { long x, y; }; }\n"
        "template <class T> struct Box { long count; T item; char rest[1L << 30]; };\n"
        'extern "C" long peek(Box<geo::flat::Point> *box) { return box->item.y; }\n'
        "int main() {}\n")
    box = Touches(build(pathlib.Path("box.cc").absolute(), "-fpie", "-pie", compiler="g++"))
    recording = box.recording(perfdata.Event("<img src=x>"))
    for tid, name in enumerate(HOSTILE, 1):
        recording.comm(name, tid=tid)
        recording.sample(box.at("peek"), tid=tid)
    markup = page.open("-i", recording.write("<i>.data"))
    assert page.each("h2, .entry .label") == ["Box<Point>", "Box<Point>"]
    assert page.each("#subject") == ["<i>.data"] and "<img src=x>" in page.find("#summary").text
    assert page.each(".map-row .label") == ["line", "0", "1–16,777,215", "16,777,216"]
    page.find("#whole-names").click()
    assert page.each("h2") == ["Box<geo::flat::Point>"]
    page.find("a[href='#view=threads']").click()
    page.wait_for("td", "<script>")
    assert sorted(row[-1] for row in page.cells("tbody tr")) == sorted(HOSTILE)
    assert markup.count("<script") == 2 and "Box&lt;Point&gt;.item.y" in markup


def test_a_recording_without_samples_is_still_a_page(page, touches):
    touches.recording().write()
    page.open()
    assert page.each("main p") == ["There are no samples to show."]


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
    assert page.each(".entry .label") == [f"struct {name}" for name in names]
    assert page.each(".fold") == ["62 lines without samples"]
    page.find("li:last-child .entry").click()
    page.wait_for("h2", "struct wide11")
    assert "left out" in page.find(".pane").text
