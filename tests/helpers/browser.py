"""The real dashboard in headless Chromium, for tests and benchmarks."""

import contextlib
import shutil
import socket
import subprocess
import sys
import time
from typing import NamedTuple

from playwright.sync_api import sync_playwright
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
# The browser itself must not call home, or resolve any name but the server's address.
QUIET_FLAGS = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
PAGES = ("Overview", "Performance", "Effects", "Stability", "Search", "Prototypes", "Maps", "Fairness", "Cases")
SECTIONS = '[class*="st-key-section-"] summary:not([class*="st-key-files-"] *)'
ENDINGS = (ForwardMsg.FINISHED_SUCCESSFULLY, ForwardMsg.FINISHED_FRAGMENT_RUN_SUCCESSFULLY)
TIMEOUT_SECONDS = 120
UNSHOWN_SECONDS = 0.6  # after which a run that has ended is taken to have been too short for the page to show it

# Counts the script's runs that the page has shown.
COUNT_RUNS = """
window.runs = 0;
new MutationObserver(changes => {
  for (const change of changes) if (change.oldValue == "running") window.runs++;
}).observe(document, {subtree: true, attributeFilter: ["data-test-script-state"], attributeOldValue: true});
"""
IS_DRAWN = """([runsBefore, deadline]) => (window.runs > runsBefore || Date.now() > deadline)
  && document.querySelector('[data-test-script-state=notRunning]')
  && !document.querySelector('[data-testid=stSkeleton]')
  && [...document.querySelectorAll('.stVegaLiteChart')].every(chart => chart.querySelector('.marks'))"""
UNREADABLE_LABELS = """() => [...document.querySelectorAll('.stVegaLiteChart svg.marks')].flatMap(svg => {
  const frame = svg.getBoundingClientRect();
  const labels = [...svg.querySelectorAll('text')]
    .filter(label => label.textContent && label.getAttribute('opacity') != '0')
    .map(label => ({text: label.textContent, box: label.getBoundingClientRect()}));
  const overlap = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 2
    && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 4;
  const isUnreadable = ({text, box}, position) => text.includes('…')
    || box.left < frame.left - 2
    || box.right > frame.right + 2
    || labels.slice(0, position).some(earlier => overlap(box, earlier.box));
  return labels.filter(isUnreadable).map(label => label.text);
})"""


class File(NamedTuple):
    name: str
    content: bytes


@contextlib.contextmanager
def served(folder, plain_streamlit=False, allow_run=False):
    """Start `python -m dashboards`, or else `streamlit run` on its app. Give the address and the process.

    With `allow_run`, the address is the one that the server printed, with its token.
    """
    with socket.create_server(("127.0.0.1", 0)) as free:
        _, port = free.getsockname()
    if plain_streamlit:
        from dashboards.__main__ import APP

        arguments = ["streamlit", "run", APP, "--server.port", port, "--", folder]
    else:
        arguments = ["dashboards", folder, "--port", port, *(["--allow-run"] if allow_run else [])]
    with subprocess.Popen([sys.executable, "-m", *map(str, arguments)], stdout=subprocess.PIPE, text=True) as server:
        try:
            _wait_until_listening(server, port)
            address = f"http://127.0.0.1:{port}"
            if allow_run:
                address = next(line.strip() for line in server.stdout if address in line)
            yield address, server
        finally:
            server.terminate()
            server.communicate()  # it says goodbye, and could not end with its output closed


def _wait_until_listening(server, port):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while True:
        with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return
        assert server.poll() is None, "the server ended"
        assert time.monotonic() < deadline, "the server does not listen"
        time.sleep(0.1)


@contextlib.contextmanager
def chromium():
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM, args=QUIET_FLAGS)


class Reader:
    """One tab. Each action returns once the page is drawn again, and fails if the page shows an exception."""

    def __init__(self, browser, address, theme="light", height=1000, width=1440):
        self.address = "/".join(address.split("/")[:3])
        self._requests = []
        self._run_has_ended = False
        self.page = browser.new_page(viewport={"width": width, "height": height}, color_scheme=theme)
        self.page.set_default_timeout(TIMEOUT_SECONDS * 1000)
        self.page.add_init_script(COUNT_RUNS)
        self.page.on("request", lambda request: self._requests.append(request.url))
        self.page.on("websocket", lambda websocket: websocket.on("framereceived", self._note_end_of_run))
        self.page.goto(address)
        self._wait_until_drawn(runs_before=0)

    # What the page shows.

    @property
    def text(self):
        return self.page.get_by_test_id("stMain").inner_text()

    def paragraphs(self, style):
        """Return the texts of that style: answer, finding, title, caption, warning, absent and so on."""
        return self.page.locator(f".said.{style}").all_text_contents()

    def count(self, selector):
        return self.page.get_by_test_id("stMain").locator(selector).count()

    def chart_labels(self):
        return self.page.locator(".stVegaLiteChart text").all_text_contents()

    def unreadable_labels(self):
        """Return the labels that reach beyond their chart, were shortened, or lie on another one."""
        return self.page.evaluate(UNREADABLE_LABELS)

    def overflow(self):
        """Return by how many pixels the page is wider than the window."""
        return self.page.get_by_test_id("stMain").evaluate("main => main.scrollWidth - main.clientWidth")

    def outside_requests(self):
        return [url for url in self._requests if not url.startswith((self.address, "data:", "blob:"))]

    def chosen(self, label):
        return self.page.get_by_role("combobox", name=label).input_value()

    # What the reader does.

    def visit(self, title):
        with self.acting():
            self.page.get_by_role("link", name=title, exact=True).click()

    def reload(self):
        self._run_has_ended = False
        self.page.reload()
        self._wait_until_drawn(runs_before=0)

    def unfold(self, label):
        with self.acting():
            self.page.locator(SECTIONS).get_by_text(label, exact=True).click()

    def folded_sections(self):
        """Return the labels of all that the page shows only on request, but for the tables of its figures."""
        return self.page.locator(f"{SECTIONS}:not([open] > *) p").all_text_contents()

    def unfold_sections(self):
        for label in self.folded_sections():
            self.unfold(label)

    def tour(self):
        """Visit every page, from the second round to the first, and yield each title."""
        for title in [*PAGES[1:], PAGES[0]]:
            self.visit(title)
            yield title

    def option(self, label, option):
        """Open a select box, and find an option by its text or its position."""
        box = self.page.get_by_role("combobox", name=label)
        box.scroll_into_view_if_needed()
        self.page.wait_for_timeout(300)  # a scroll that is still under way would close the list
        box.click()
        if isinstance(option, int):
            entry = self.page.get_by_role("option").nth(option)
        else:
            entry = self.page.get_by_role("option", name=option).first
        entry.hover()
        return entry

    def choose(self, label, option):
        entry = self.option(label, option)
        with self.acting():
            entry.click()

    def enter(self, label, text):
        with self.acting():
            self.page.locator(f'input[aria-label^="{label}"]').fill(text)
            self.page.keyboard.press("Enter")

    def press(self, button):
        with self.acting():
            self.page.get_by_role("button", name=button).click()

    def click_trial(self, trial, click_count=1):
        """Click its point on the front of the Search page."""
        point = self.page.locator(f'.stVegaLiteChart >> nth=0 >> [aria-label*="; trial: {trial};"]').last
        point.scroll_into_view_if_needed()
        with self.acting():
            point.click(force=True, click_count=click_count)

    def download(self, panel_name, label):
        """Return a file of the first panel whose name starts so."""
        section = self.page.locator(f'[class*="st-key-files-{panel_name}"]').first
        if not section.locator("details[open]").count():
            with self.acting():
                section.locator("summary").click()
        return self.save(label, section)

    def save(self, label, within=None):
        """Press a download button, and return its file."""
        with self.page.expect_download() as started:
            (within or self.page).get_by_test_id("stDownloadButton").get_by_role("button", name=label).first.click()
        return File(started.value.suggested_filename, started.value.path().read_bytes())

    def upload(self, name, content):
        with self.acting():
            file = {"name": name, "mimeType": "text/csv", "buffer": content}
            self.page.locator("input[type=file]").set_input_files(file)

    # Waiting for the page.

    @contextlib.contextmanager
    def acting(self):
        """Surround an action that makes the server draw the page again."""
        runs_before = self.page.evaluate("window.runs")
        self._run_has_ended = False
        yield
        self._wait_until_drawn(runs_before)

    def _note_end_of_run(self, frame):
        message = ForwardMsg.FromString(frame)
        if message.HasField("script_finished") and message.script_finished in ENDINGS:
            self._run_has_ended = True

    def _wait_until_drawn(self, runs_before):
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not self._run_has_ended:
            assert time.monotonic() < deadline, self.text
            self.page.wait_for_timeout(25)
        deadline_in_page = 1000 * (time.time() + UNSHOWN_SECONDS)
        self.page.wait_for_function(IS_DRAWN, arg=[runs_before, deadline_in_page], polling=25)
        assert not self.page.get_by_test_id("stException").count(), self.text
