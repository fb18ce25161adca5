"""SQL INPUT OUTPUT: runs a query over the lines of a file or folder, and writes its rows with tabs between the columns."""

import os
import sys
from pathlib import Path

import duckdb

COPY = """
copy (
    with lines as (
        select line, substring(filename, $parent_length + 1) as path from read_csv(
            $source, columns = {'line': 'varchar'}, auto_detect = false, header = false,
            delim = '\x01', quote = '', escape = '', filename = true
        )
    )
    SQL
) to $target (format csv, header false, delimiter '\t', quote '', escape '')
"""


def main(sql: str, source: str, target: str) -> None:
    files = f"{source}/*" if Path(source).is_dir() else source
    values = {"source": files, "parent_length": len(str(Path(source).parent)), "target": target}
    duckdb.execute(COPY.replace("SQL", sql), values)
    os.fsync(os.open(target, os.O_RDONLY))


if __name__ == "__main__":
    main(*sys.argv[1:])
