"""Browsers that stay open from one command to the next. The daemon's tests and the demo's start their own."""

from contextlib import suppress

from collector.platforms.facebook.browser import CLOSE_TIMEOUT, Browser
from collector.visiting.attempt import FetchError


class LentBrowser:
    def __init__(self, browser):
        self._browser = browser

    def __getattr__(self, name):
        return getattr(self._browser, name)

    def close(self):
        """It stays open for the next command, which must find no cookies, as in a new browser."""
        with suppress(FetchError):  # then it is closed, or was never started
            self._browser._run(self._browser.tab.page.context.clear_cookies(), CLOSE_TIMEOUT)


class Browsers:
    """One for each set of options."""

    def __init__(self):
        self._open = {}

    def lend(self, options):
        if options.state:  # a login belongs to its own test
            return Browser(options)
        return LentBrowser(self._open.setdefault(options, Browser(options)))

    def close(self):
        for browser in self._open.values():
            browser.close()
