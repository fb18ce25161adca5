"""Real text, from Debian's packages."""

import gzip
import subprocess
from pathlib import Path

from .shell import log, run

# The GNU Collaborative International Dictionary of English, the source of Linux, and the HTML of Java's reference.
SOURCES = {
    "dictionary": ("dict-gcide", "usr/share/dictd/gcide.dict.dz"),
    "linux": ("linux-source-6.1", "usr/src/linux-source-6.1.tar.xz"),
    "javadoc": ("openjdk-17-doc", "usr/share/doc/openjdk-17-jre-headless/api"),
}
UNPRINTABLE = bytes(byte for byte in range(256) if byte != ord("\n") and not ord(" ") <= byte <= ord("~"))


def read(source: str, downloads: Path, wanted_bytes: int) -> bytes:
    """The source in printable ASCII: all of it, or a little more than is wanted."""
    packed = _fetch(*SOURCES[source], downloads)
    if source == "dictionary":
        text = gzip.decompress(packed.read_bytes())
    elif source == "javadoc":
        text = b"".join(page.read_bytes() for page in sorted(packed.rglob("*.html")))
    else:
        with subprocess.Popen(["tar", "--extract", "--to-stdout", "--file", packed], stdout=subprocess.PIPE) as tar:
            assert tar.stdout
            text = tar.stdout.read(wanted_bytes * 5 // 4)
            tar.kill()
    return text.translate(None, UNPRINTABLE) + b"\n"


def _fetch(package: str, file: str, downloads: Path) -> Path:
    if (installed := Path("/") / file).exists():
        return installed
    if not (unpacked := downloads / file).exists():
        log(f"downloading {package}; if that fails, run `apt-get update` first")
        downloads.mkdir(exist_ok=True)
        subprocess.run(["apt-get", "-qq", "download", package], cwd=downloads, check=True)
        run(["dpkg-deb", "--extract", next(downloads.glob(f"{package}*.deb")), downloads])
    return unpacked
