"""The files that the benchmarks read, each made when a row first needs it."""

import gzip
import os
import random
import string
import subprocess
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from . import sources
from .shell import log

SMALL_FILE_BYTES = 4096
CHUNK_BYTES = 50_000_000
LETTERS = string.ascii_lowercase.encode()


@dataclass(frozen=True)
class Inputs:
    downloads: Path
    folder: Path
    source: str
    size_bytes: int
    file_count: int
    tree_file_count: int
    namenode_file_count: int

    @property
    def text(self) -> Path:
        """The source in printable ASCII, over and over, up to the last whole line that fits the size."""

        def chunks() -> Iterator[bytes]:
            text = sources.read(self.source, self.downloads, self.size_bytes)
            repeats, rest = divmod(self.size_bytes, len(text))
            yield from [text] * repeats
            yield text[: text.rfind(b"\n", 0, rest) + 1]

        return self._file("text", chunks())

    def tenfold_text(self, file: Path) -> Path:
        """Too large to keep, so each engine writes its own."""
        _output_of(["cat", *[self.text] * 10], file)
        return file

    def text_files(self, count: int) -> Path:
        return self._folder(f"text-in-{count}", lambda: _pieces(self.text, count))

    @property
    def gzip_files(self) -> Path:
        return self._folder("gzip", lambda: (gzip.compress(piece, 1) for piece in _pieces(self.text, 16)), ".gz")

    @property
    def records(self) -> Path:
        """Lines of 100 bytes. The rest follows from the key, so records that tie are alike."""
        return self._patterned("records", (bytes(range(10)) * 10)[:99] + b"\n", LETTERS)

    def record_files(self, count: int) -> Path:
        return self._folder(f"records-in-{count}", lambda: _pieces(self.records, count))

    @property
    def long_keys(self) -> Path:
        """Three million addresses that differ only at their ends."""
        line = b"https://www.example.org/archive/articles/by-subject/\0\1\2/\3\4\5.html\n"
        return self._patterned("long-keys", line, LETTERS[:12])

    @property
    def distinct_keys(self) -> Path:
        """Twelve million words, all equally likely."""
        return self._patterned("distinct-keys", b"\0\1\2\3\4 \5\6\7\10\11 \13\14\15\16\17 \20\21\22\23\24\n", LETTERS)

    @property
    def repeats(self) -> Path:
        """A log of 256 different lines."""
        return self._patterned("repeats", b"info worker-\0\1 served /page-\2 from cache-\3 in time\n", LETTERS[:4])

    @property
    def pairs(self) -> Path:
        """Two numbers on each line."""
        return self._patterned("pairs", b"1\0\1\2\3\4 1\5\6\7\10\11\13\n", string.digits.encode())

    @property
    def sorted_text(self) -> Path:
        return self.made("sorted", lambda file: _output_of(["sort", "--buffer-size=25%", self.text], file))

    def numbers(self, count: int) -> Path:
        return self.made(f"{count}-numbers", lambda file: _output_of(["seq", str(count)], file))

    def one_key(self, size_bytes: int) -> Path:
        return self._file(f"one-key-{size_bytes}", [(b"key\t" + b"v" * 995 + b"\n") * 1000] * (size_bytes // 10**6))

    @property
    def two_lines(self) -> Path:
        return self._file("two-lines", [b"the quick brown fox\njumps over the lazy dog\n"])

    @property
    def small_files(self) -> Path:
        return self._random_files("small-files", self.file_count)

    @property
    def ten_files(self) -> Path:
        return self._random_files("ten-files", 10)

    def empty_files(self, count: int) -> Path:
        return self._folder(f"{count}-empty-files", lambda: [b""] * count)

    def _random_files(self, name: str, count: int) -> Path:
        content = random.Random(0)
        return self._folder(name, lambda: (content.randbytes(SMALL_FILE_BYTES) for _ in range(count)))

    def _patterned(self, name: str, line: bytes, alphabet: bytes) -> Path:
        """Copies of `line`, in which each control character but the last stands for a random letter of its own."""

        def chunks() -> Iterator[bytes]:
            chance, to_letter = random.Random(0), (alphabet * 256)[:256]
            lines, step = self.size_bytes // len(line), CHUNK_BYTES // len(line)
            for done in range(0, lines, step):
                count = min(step, lines - done)
                chunk = bytearray(line * count)
                letters = {
                    mark: chance.randbytes(count).translate(to_letter) for mark in sorted(line[:-1]) if mark < 32
                }
                for column, mark in enumerate(line[:-1]):
                    if mark in letters:
                        chunk[column :: len(line)] = letters[mark]
                yield bytes(chunk)

        return self._file(name, chunks())

    def _file(self, name: str, chunks: Iterable[bytes]) -> Path:
        def write(path: Path) -> None:
            with path.open("wb") as file:
                file.writelines(chunks)

        return self.made(name, write)

    def _folder(self, name: str, contents: Callable[[], Iterable[bytes]], suffix: str = "") -> Path:
        def write(folder: Path) -> None:
            folder.mkdir(exist_ok=True)
            for number, content in enumerate(contents()):
                (folder / f"{number:07}{suffix}").write_bytes(content)

        return self.made(name, write)

    def made(self, name: str, make: Callable[[Path], None]) -> Path:
        if not (path := self.folder / name).exists():
            log(f"making {name}")
            make(partial := self.folder / f"{name}.partial")
            partial.rename(path)
        return path


def _pieces(path: Path, count: int) -> Iterator[bytes]:
    """The file in about equal runs of whole lines."""
    with path.open("rb") as file:
        cuts = [0]
        for number in range(1, count + 1):
            file.seek(path.stat().st_size * number // count - 1)
            file.readline()
            cuts.append(file.tell())
        file.seek(0)
        yield from (file.read(end - start) for start, end in pairwise(cuts))


def _output_of(command: Iterable[str | Path], path: Path) -> None:
    with path.open("wb") as file:
        subprocess.run(list(command), stdout=file, env={**os.environ, "LC_ALL": "C"}, check=True)
