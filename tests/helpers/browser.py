"""The real dashboard in headless Chromium, for tests and benchmarks."""

import contextlib
import shutil
import socket
import subprocess
import sys
import time

from playwright.sync_api import sync_playwright
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
# The browser itself must not call home, or resolve any name but the server's address.
QUIET = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
PATIENCE = 120  # seconds
PAGES = ("Overview", "Search", "Stability", "Prototypes", "Fairness", "Cases")
UNSHOWN_SECONDS = 2  # after which a run that has ended is taken to have been too short for the page to show it
# Counts the script's runs that the page has shown.
COUNTER = """
window.runs = 0;
new MutationObserver(changes => {
  for (const change of changes) if (change.oldValue == "running") window.runs++;
}).observe(document, {subtree: true, attributeFilter: ["data-test-script-state"], attributeOldValue: true});
"""
SETTLED = """([before, late]) => (window.runs > before || Date.now() > late)
  && document.querySelector('[data-test-script-state=notRunning]')
  && !document.querySelector('[data-testid=stSkeleton]')
  && [...document.querySelectorAll('.stVegaLiteChart')].every(chart => chart.querySelector('.marks'))"""


@contextlib.contextmanager
def served(folder, command=None):
    """The address and process of `python -m dashboards`, or of the command that a port gives."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    words = command(port) if command else ["dashboards", folder, "--port", port]
    with subprocess.Popen([sys.executable, "-m", *map(str, words)], stdout=subprocess.DEVNULL) as server:
        try:
            deadline = time.monotonic() + PATIENCE
            while True:
                with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                assert server.poll() is None and time.monotonic() < deadline
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}", server
        finally:
            server.terminate()


@contextlib.contextmanager
def chromium():
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM, args=QUIET)


class Reader:
    """One tab. Each action returns once the page is drawn again."""

    def __init__(self, browser, address, theme="light", height=1000):
        self.address, self.requests = address, []
        self.page = browser.new_page(viewport={"width": 1440, "height": height}, color_scheme=theme)
        self.page.set_default_timeout(PATIENCE * 1000)
        self.page.add_init_script(COUNTER)
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.page.on("websocket", lambda socket: socket.on("framereceived", self._hear))
        self._ended = False
        self.page.goto(address)
        self._settle(0)

    def _hear(self, frame):
        message = ForwardMsg.FromString(frame)
        if message.HasField("script_finished") and message.script_finished == ForwardMsg.FINISHED_SUCCESSFULLY:
            self._ended = True

    @contextlib.contextmanager
    def acting(self):
        before, self._ended = self.page.evaluate("window.runs"), False
        yield
        self._settle(before)

    def _settle(self, before):
        deadline = time.monotonic() + PATIENCE
        while not self._ended:
            assert time.monotonic() < deadline, self.text
            self.page.wait_for_timeout(25)
        self.page.wait_for_function(SETTLED, arg=[before, 1000 * (time.time() + UNSHOWN_SECONDS)], polling=25)
        assert not self.page.get_by_test_id("stException").count(), self.text

    @property
    def text(self):
        return self.page.get_by_test_id("stMain").inner_text()

    def visit(self, title):
        with self.acting():
            self.page.get_by_role("link", name=title, exact=True).click()

    def chosen(self, label):
        return self.page.get_by_role("combobox", name=label).input_value()

    def option(self, label, option):
        """Open a select box, and find an option by its text or its place."""
        box = self.page.get_by_role("combobox", name=label)
        box.scroll_into_view_if_needed()
        self.page.wait_for_timeout(300)  # a scroll that is still under way would close the list
        box.click()
        by_place = isinstance(option, int)
        found = self.page.get_by_role("option", name=None if by_place else option).nth(option if by_place else 0)
        found.hover()
        return found

    def choose(self, label, option):
        found = self.option(label, option)
        with self.acting():
            found.click()

    def slide(self, key):
        with self.acting():
            self.page.get_by_role("slider").press(key)

    def click_trial(self, trial):
        """On the front of the Search page."""
        point = self.page.locator(f'.stVegaLiteChart >> nth=0 >> [aria-label*="; trial: {trial};"]')
        point.scroll_into_view_if_needed()
        with self.acting():
            point.click(force=True)

    def download(self, exhibit, label):
        with self.page.expect_download() as started:
            self.page.locator(f'[class*="st-key-files-{exhibit}"]').get_by_role("button", name=label).first.click()
        return started.value.path().read_bytes()
