"""Some rows' wall times as a picture, in SVG that suits light and dark pages."""

from collections.abc import Iterator, Mapping
from html import escape

from .clusters import Tusk
from .report import Results, time_text
from .rows import Row

LABEL_WIDTH, BAR_WIDTH, WIDTH, LINE = 110, 450, 720, 20
STYLE = "text { font: 13px sans-serif; fill: #7d8590 } .title { font-weight: bold }"


def chart(titles: Mapping[Row, str], results: Results) -> str:
    lines = [line for row, title in titles.items() for line in _lines(row, title, results)]
    placed = (f'<g transform="translate(0 {LINE * number})">{line}</g>' for number, line in enumerate(lines, 1))
    size = f'width="{WIDTH}" height="{LINE * len(lines)}"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {size}><style>{STYLE}</style>', *placed, "</svg>\n"])


def _lines(row: Row, title: str, results: Results) -> Iterator[str]:
    times = {engine: rows[row].best_wall_seconds for engine, rows in results.items() if row in rows}
    yield f'<text class="title">{escape(title.replace("`", ""))}</text>'
    for engine, seconds in sorted(times.items(), key=lambda pair: pair[1]):
        width = max(1, round(BAR_WIDTH * seconds / max(times.values())))
        colour, ratio = ("#e8590c", "") if engine == Tusk.name else ("#8b949e", f" ({seconds / times[Tusk.name]:.3g}x)")
        bar = f'<rect x="{LABEL_WIDTH}" y="-11" width="{width}" height="13" fill="{colour}"/>'
        yield f'<text>{escape(engine)}</text>{bar}<text x="{LABEL_WIDTH + width + 6}">{time_text(seconds)}{ratio}</text>'
    yield ""
