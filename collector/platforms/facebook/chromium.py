"""Finding and launching Chromium."""

import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from playwright.async_api import Browser, Error, Playwright

from collector.platforms.facebook.proxy import proxy_for
from db.errors import BarometerError

PROGRAMS = (
    "chromium-headless-shell",
    "chromium",
    "chromium-browser",
    "google-chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)
FACEBOOK_HOSTS = ("facebook.com", "*.facebook.com", "static.xx.fbcdn.net")
# Holds 1 on Ubuntu 23.10 and later, where only programs with an AppArmor profile may make user namespaces.
APPARMOR_RESTRICTION = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
APPARMOR_PROFILE = "/etc/apparmor.d/barometer-chromium"
FIRST_SCROLL_FACTOR = 10  # another scraper waits up to 60 seconds for the real page's scripts
DISABLED_FEATURES = (
    # This prepares a new frame for each address. We render few of them, and it is a fifth of what a load costs.
    "RenderDocument",
    # Chromium heeds only the last such list, so ours repeats those of Playwright's that matter to us.
    # First what would call Google, or change our own requests:
    "AimEnabled",
    "AvoidCorsURLLoaderRestartOnRedirect",
    "HttpsFirstBalancedModeAutoEnable",
    "HttpsUpgrades",
    "LensOverlay",
    "MediaRouter",
    "NetworkTimeServiceQuerying",
    "OptimizationHints",
    "PreconnectToSearch",
    # Then what Playwright's handling of pages relies on:
    "AvoidUnnecessaryBeforeUnloadCheckSync",
    "DestroyProfileOnBrowserClose",
    "PaintHolding",
    "ThirdPartyStoragePartitioning",
)


@dataclass(frozen=True)
class BrowserOptions:
    base_url: str
    program: Path | None = None
    sandbox: bool = True
    timeout: float = 45.0  # for one step, such as loading a document
    scroll_wait: float = 6.0  # for a scroll to bring anything
    state: Path | None = None  # the operator's own login

    @property
    def first_scroll_wait(self) -> float:
        return self.scroll_wait * FIRST_SCROLL_FACTOR

    @property
    def hosts(self) -> tuple[str, ...]:
        """Patterns of the only hosts that a page may load anything from."""
        host = urlsplit(self.base_url).hostname or ""
        return FACEBOOK_HOSTS if f".{host}".endswith(".facebook.com") else (host,)


def find_chromium(program: Path | None = None) -> str | None:
    """None leaves the choice to Playwright, which then uses the browser that it installed."""
    if program:
        return str(program)
    return next(filter(None, map(shutil.which, PROGRAMS)), None)


async def launch(playwright: Playwright, options: BrowserOptions) -> Browser:
    proxy = proxy_for(options.base_url)
    known_hosts = list(options.hosts)
    if proxy:
        known_hosts.append(urlsplit(proxy["server"]).hostname or "")
    # Whatever a page links to, no other host can even be looked up.
    host_rules = ", ".join(["MAP * ~NOTFOUND", *(f"EXCLUDE {host}" for host in known_hosts)])
    try:
        return await playwright.chromium.launch(
            executable_path=find_chromium(options.program),
            chromium_sandbox=options.sandbox and os.geteuid() != 0,  # as root, it refuses to start with one
            proxy=proxy,
            handle_sigint=False,
            handle_sigterm=False,
            args=[
                f"--host-resolver-rules={host_rules}",
                "--disable-gpu",
                f"--disable-features={','.join(DISABLED_FEATURES)}",
            ],
        )
    except Error as error:
        raise BarometerError(_remedy(error.message, options)) from None


def _remedy(log: str, options: BrowserOptions) -> str:
    # The log quotes the command line, which has switches such as --no-sandbox.
    if "sandbox" not in re.sub(r"--[\w-]+", "", log).lower():
        return (
            f"Chromium did not start ({log.splitlines()[0]}). Run `make setup`, or set BAROMETER_BROWSER to its path."
        )
    if not _apparmor_restricts():
        return (
            "Chromium cannot start its sandbox here. On Debian, install chromium-sandbox. "
            "Inside a container, set BAROMETER_BROWSER_SANDBOX=false."
        )
    launched = re.search(r"<launching> (.+?) --", log)
    program = Path(launched[1] if launched else find_chromium(options.program) or "PATH-OF-CHROMIUM").resolve()
    profile = f'abi <abi/4.0>, profile barometer-chromium "{program}" flags=(unconfined) {{ userns, }}'
    return (
        "Chromium cannot start its sandbox, because AppArmor forbids it (Ubuntu 23.10 and later). "
        f"Allow it for this one program with: echo '{profile}' | sudo tee {APPARMOR_PROFILE} "
        f"&& sudo apparmor_parser -r {APPARMOR_PROFILE}"
    )


def _apparmor_restricts() -> bool:
    try:
        return APPARMOR_RESTRICTION.read_text().strip() == "1"
    except OSError:
        return False
