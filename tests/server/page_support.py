"""Chromium, watched for errors and for requests that leave the server."""

from contextlib import contextmanager
from urllib.parse import urlencode

from playwright.sync_api import expect, sync_playwright

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
PATIENCE_MS = 30_000


@contextmanager
def chromium(program):
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


class Tab:
    def __init__(self, browser, url, **options):
        self.url, self.errors, self.requests = url, [], []
        self.page = page = browser.new_page(**options)
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.on("console", self._logged)
        page.on("request", lambda request: self.requests.append(request))

    def _logged(self, message):
        # Chromium logs every refusal, though the page has dealt with it.
        if "responded with a status of 4" not in message.text or "/page/" in str(message.location):
            self.errors.append(message.text)

    def close(self):
        self.page.close()
        assert self.errors == []
        assert [r.url for r in self.requests if not r.url.startswith(f"{self.url}/")] == []

    def visit(self, **state):
        self.page.goto(f"{self.url}/#{urlencode(state)}")
        return self.page

    def card(self, model):
        return self.page.locator(f".answer.{model}[aria-busy=false]")

    def winner(self, model):
        return self.card(model).locator(".winner .datum")

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def box(self, name):
        return self.page.get_by_label(name, exact=True)

    def view(self, name):
        return self.page.get_by_role("navigation").get_by_role("link", name=name)

    def reach(self, target, key="Tab"):
        """Press a key until the target has the focus, which must be visible."""
        expect(target).to_be_visible()
        for _ in range(80):
            if target.evaluate("element => element === document.activeElement"):
                expect(target).to_have_css("outline-style", "solid")
                return self.page.keyboard
            self.page.keyboard.press(key)
        raise AssertionError(f"{key} does not reach {target}")

    def choose(self, name, content):
        file = {"name": name, "mimeType": "application/octet-stream", "buffer": content}
        self.page.locator("[type=file]").set_input_files(file)

    def overflows(self):
        return self.page.evaluate("document.documentElement.scrollWidth > innerWidth")
