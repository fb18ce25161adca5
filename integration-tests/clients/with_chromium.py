"""The web pages, in a real browser."""

import getpass
import os
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

from playwright.sync_api import Page, expect, sync_playwright

TUSK, HOME, LARGE_JOB, HTML = sys.argv[1:]
STORED_PAGE = "<script>alert(1)</script><img src=x onerror=alert(1)>"
DESKTOP, PHONE = {"width": 1200, "height": 800}, {"width": 375, "height": 740}
PATIENCE_MS = 60_000

complaints: list[str] = []


def tusk(*words: str) -> str:
    return subprocess.check_output([TUSK, *words], text=True)


def start_job(name: str, script: str, *settings: str) -> subprocess.Popen[bytes]:
    """Runs a Streaming job whose name and user are made of HTML."""
    Path(name).write_text(f"#!/bin/sh\n{script}\n")
    defined = [f"-D{it}" for it in (f"mapreduce.job.name={name} {HTML}", *settings)]
    files = ["-files", name, "-mapper", name, "-input", "/words", "-output", name]
    environment = {**os.environ, "HADOOP_USER_NAME": HTML}
    return subprocess.Popen([TUSK, "streaming", *defined, *files], env=environment)


def inspect(page: Page, name: str, *texts: str) -> None:
    """Checks what must hold of every page, and that this one has `texts`."""
    for text in texts:
        expect(page.locator("main")).to_contain_text(text)
    expect(page.locator("main img, main script")).to_have_count(0)
    views = ("light", DESKTOP), ("dark", DESKTOP), ("phone", PHONE)
    for view, size in views:
        page.set_viewport_size(size)
        page.emulate_media(color_scheme="dark" if view == "dark" else "light")
        width = page.locator("html").evaluate("it => it.scrollWidth")
        assert width <= size["width"], f"{name} is too wide for the {view} view"
        if folder := os.environ.get("TUSK_SCREENSHOTS"):
            page.screenshot(path=f"{folder}/{name}-{view}.png", full_page=True)
    page.set_viewport_size(DESKTOP)
    assert not complaints, complaints


def follow(page: Page, *links: str) -> None:
    for link in links:
        page.get_by_role("link", name=link).first.click()
        page.wait_for_load_state()


def browse_files(page: Page) -> None:
    Path("many").mkdir()
    for number in range(250):
        Path(f"many/{number:03}").touch()
    tusk("dfs", "-put", "many", "/many")
    follow(page, "Files", "many/", "Next")
    inspect(page, "folder", "101–200 of 250")
    follow(page, "Next")
    expect(page.locator("tbody tr")).to_have_count(50)

    follow(page, "Files", "words")
    inspect(page, "file", "the 0", "/rack1", "/rack2")
    expect(page.locator("tbody .badge")).to_have_count(3 * 4)

    follow(page, "Files", "user/", HTML)
    file = {"name": f"{HTML}.html", "mimeType": "", "buffer": STORED_PAGE.encode()}
    page.set_input_files("#upload", file)
    inspect(page, "refused", "Permission denied: user=dr.who")
    page.fill("#user", getpass.getuser())
    with page.expect_navigation():
        page.press("#user", "Enter")
    with page.expect_navigation():
        page.set_input_files("#upload", file)
    follow(page, f"{HTML}.html")
    inspect(page, "stored-page", STORED_PAGE, HTML)
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    assert download.value.path().read_text() == STORED_PAGE


def watch_a_job(page: Page) -> None:
    go = Path("go").absolute()
    wait = f"until [ -e {go} ]; do sleep 0.1; done"
    job = start_job(
        "live", f"echo holding >&2; {wait}; tr ' ' '\\t'", "mapreduce.job.reduces=6"
    )
    follow(page, "Applications")
    inspect(page, "applications", f"live {HTML}", "Running")
    follow(page, "Queues")
    inspect(page, "queues", "root", "Guaranteed", "127.0.0.4")
    follow(page, "Jobs", f"live {HTML}")
    inspect(page, "running-job", "Running", "Attempts on each node")
    follow(page, "Attempts")
    page.get_by_role("link", name="Log", exact=True).first.click()
    inspect(page, "running-attempt", "holding")

    # From here on the page must keep itself up to date.
    follow(page, f"live {HTML}")
    go.touch()
    assert job.wait() == 0
    inspect(page, "job", "Succeeded", "times the mean of 6 reducers", "Data-local")
    expect(page.locator("main")).not_to_have_attribute("data-live", "")
    follow(page, "Counters")
    inspect(page, "counters", "Map input records400,000")
    follow(page, "Configuration")
    inspect(page, "configuration", f"mapreduce.job.namelive {HTML}")
    page.get_by_role("link", name="Application", exact=True).click()
    inspect(page, "application", HTML, "Succeeded")
    follow(page, "Log")
    inspect(page, "container", "Running attempt_")


def debug_a_job(page: Page) -> None:
    # The error quotes only the end of the log, so the first line shows that the log was read.
    script = (
        f"echo first words >&2; seq 3000 | xargs >&2; echo '{STORED_PAGE}' >&2; exit 3"
    )
    assert start_job("doomed", script, "mapreduce.map.maxattempts=2").wait() != 0
    follow(page, "Jobs")
    inspect(page, "jobs", "Failed", "Succeeded")
    follow(page, "Failed", f"doomed {HTML}")
    inspect(page, "failed-job", "failed 2 times", STORED_PAGE)
    expect(page.locator("main")).not_to_contain_text("first words")
    follow(page, "Log of the last failure")
    inspect(page, "failed-attempt", "exit status: 3")
    log = page.locator(".card pre").first
    expect(log).to_contain_text("first words")
    assert log.inner_text().count("Running attempt_") == 1


def open_a_large_job(page: Page) -> None:
    page.goto(f"{HOME}/jobhistory/job/{LARGE_JOB}")
    inspect(page, "large-job", "of 10,000")
    assert page.locator("*").count() < 500
    follow(page, "Attempts", "Last")
    inspect(page, "attempts", "Map 9999", "9,901–10,000 of 10,000")


def watch_for_trouble(page: Page) -> None:
    def check_request(url: str) -> None:
        if not (urlsplit(url).hostname or "").startswith(("localhost", "127.0.0.")):
            complaints.append(f"it fetched {url}")

    def check_message(text: str) -> None:
        if "Content Security Policy" in text:
            complaints.append(text)

    page.on("request", lambda request: check_request(request.url))
    page.on("console", lambda message: check_message(message.text))
    page.on("pageerror", lambda error: complaints.append(error.message))
    page.on(
        "dialog", lambda dialog: (complaints.append("a script ran"), dialog.dismiss())
    )


def main() -> None:
    # Every third line has the same key, which makes one reducer heavy.
    keys = ("the" if line % 3 == 0 else f"w{line % 997}" for line in range(400_000))
    Path("words").write_text(
        "".join(f"{key} {line % 10000}\n" for line, key in enumerate(keys))
    )
    tusk("dfs", "-put", "words", "/words")
    chromium = shutil.which("chromium")
    assert chromium, "chromium is not on PATH"
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(
            executable_path=chromium, args=["--disable-gpu", "--disable-quic"]
        ).new_page()
        page.set_default_timeout(PATIENCE_MS)
        watch_for_trouble(page)
        page.goto(HOME)
        inspect(page, "cluster", "Healthy", "/rack2", "4 of 4", "Active")
        for story in browse_files, watch_a_job, debug_a_job, open_a_large_job:
            story(page)


main()
