"""Keeps Chromium open. Each line of input is a URL, which is answered with the page's text once it is painted."""

import shutil
import sys

from playwright.sync_api import sync_playwright


def main() -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        page = browser.new_page()
        for url in sys.stdin:
            page.goto(url.strip())
            page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
            print(*page.inner_text("main").split(), flush=True)


if __name__ == "__main__":
    main()
