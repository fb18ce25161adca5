"""An ordinary mrjob program of two steps, which finds the most common word."""

from collections.abc import Iterable, Iterator

from mrjob.job import MRJob
from mrjob.step import MRStep


class MostCommonWord(MRJob):
    def steps(self) -> list[MRStep]:
        return [
            MRStep(mapper=self.split, combiner=self.add, reducer=self.gather),
            MRStep(reducer=self.choose),
        ]

    def split(self, _: None, line: str) -> Iterator[tuple[str, int]]:
        self.increment_counter("Mine", "lines")
        for word in line.split():
            yield word, 1

    def add(self, word: str, counts: Iterable[int]) -> Iterator[tuple[str, int]]:
        yield word, sum(counts)

    def gather(
        self, word: str, counts: Iterable[int]
    ) -> Iterator[tuple[None, tuple[int, str]]]:
        yield None, (sum(counts), word)

    def choose(
        self, _: None, pairs: Iterable[tuple[int, str]]
    ) -> Iterator[tuple[int, str]]:
        yield max(pairs)


if __name__ == "__main__":
    MostCommonWord.run()
