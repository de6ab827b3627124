"""Headless Chromium on the console."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from harness import PATIENCE, Server
from playwright.sync_api import Browser, Page, expect, sync_playwright

expect.set_options(timeout=PATIENCE * 1000)


@contextmanager
def chromium() -> Iterator[Browser]:
    program = shutil.which("chromium")
    assert program, "these tests need chromium on the PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-background-networking"])


@contextmanager
def watched(page: Page) -> Iterator[Page]:
    """Fails the test if the page throws, or asks anything of another origin."""
    trouble: list[str] = []
    page.on("pageerror", lambda error: trouble.append(str(error)))
    page.on("console", lambda said: "TypeError" in said.text and "fetch" not in said.text and trouble.append(said.text))
    page.on("request", lambda request: "//127.0.0.1:" in request.url or trouble.append(request.url))
    yield page
    page.context.close()
    assert not trouble


def link(server: Server) -> str:
    return str(server.cli("console", "--json")["url"])
