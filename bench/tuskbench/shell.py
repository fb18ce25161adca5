"""Running other programs."""

import hashlib
import io
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO

ROOT = Path(__file__).resolve().parents[2]

Command = Sequence[str | Path]


class BenchError(Exception):
    """Something that the person who runs the benchmarks has to put right."""


def log(message: str) -> None:
    print(f"bench: {message}", file=sys.stderr, flush=True)


def run(command: Command, env: Mapping[str, str] | None = None, stdout: IO[bytes] | None = None) -> None:
    """Runs a command to its end, and shows what it said only if it fails."""
    # A file and not a pipe, which a server that the command leaves behind would hold open.
    with tempfile.TemporaryFile() as stderr:
        status = subprocess.call(
            command, env=env, stdin=subprocess.DEVNULL, stdout=stdout or subprocess.DEVNULL, stderr=stderr
        )
        if status != 0:
            stderr.seek(0)
            said = stderr.read()[-4000:].decode(errors="replace")
            raise BenchError(f"{shlex.join(map(str, command))} exited with {status}:\n{said}")


def build_tusk(*examples: str) -> Path:
    log("building tusk")
    targets = ["--workspace", "--bin=tusk", *(f"--example={name}" for name in examples)]
    subprocess.run(["cargo", "build", "--release", "--locked", "--target-dir=target", *targets], cwd=ROOT, check=True)
    return ROOT / "target/release/tusk"


def pip_install(requirement: str) -> None:
    run([sys.executable, "-m", "pip", "install", requirement])


def digest(*files: Path) -> str:
    return digest_of_output(["cat", *files])


def digest_of_output(command: Command, env: Mapping[str, str] | None = None) -> str:
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE) as program:
        assert isinstance(program.stdout, io.BufferedReader)
        found = hashlib.file_digest(program.stdout, "sha256").hexdigest()
    if program.returncode != 0:
        raise BenchError(f"{shlex.join(map(str, command))} exited with {program.returncode}")
    return f"SHA-256 {found}"
