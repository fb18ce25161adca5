"""The largest web pages, until Chromium has painted them."""

import re
import subprocess
import sys
from functools import partial

from .clusters import Cluster
from .inputs import Inputs
from .measure import Trial
from .shell import BenchError, pip_install

FILES, TASKS, REDUCES = 100_000, 10_000, 100


def folder(cluster: Cluster, inputs: Inputs) -> Trial:
    cluster.prepare("-put", "-d", "-t", "64", inputs.empty_files(FILES), "/spread")
    return _opening(cluster, "/files/spread", "/", f"{FILES:,}")


def job(cluster: Cluster, inputs: Inputs) -> Trial:
    """Another job is opened in between, so that the history server has to read this one again."""

    def page_of_job(lines: int, reduces: int) -> str:
        options = [f"-Dmapreduce.job.reduces={reduces}", "-inputformat", "NLineInputFormat", "-mapper", "cat"]
        paths = ["-input", cluster.stored(inputs.numbers(lines)), "-output", f"/output-{lines}"]
        command = [str(cluster.program), "streaming", *options, *paths]
        said = subprocess.run(command, env=cluster.env, check=True, capture_output=True, text=True).stderr
        return "/jobhistory/job/" + str(re.findall(r"job_[0-9_]+", said)[0])

    return _opening(cluster, page_of_job(TASKS - REDUCES, REDUCES), page_of_job(1, 1), f"{TASKS - REDUCES:,}")


def _opening(cluster: Cluster, path: str, other_path: str, expected: str) -> Trial:
    pip_install("playwright~=1.66")
    browser = cluster.converse([sys.executable, "-m", "tuskbench.browser"])
    texts: list[str] = []

    def checked() -> str:
        if expected not in texts[-1]:
            raise BenchError(f"{path} does not show {expected}: {texts[-1][:2000]}")
        return expected

    (reset := partial(browser, cluster.web_root + other_path))()
    return Trial(lambda: texts.append(browser(cluster.web_root + path)), checked, reset)
