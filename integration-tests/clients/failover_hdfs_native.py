"""hdfs-native on a nameservice, while its leader is killed."""

import itertools
import os
import time

from hdfs_native import Client

client = Client("hdfs://ns")
with client.create("/native/open") as held:
    held.write(b"before")
    # The folder goes if the test fails.
    for number in itertools.takewhile(
        lambda _: os.path.exists("cluster") and not os.path.exists("stop"),
        itertools.count(),
    ):
        name = f"/native/{number}"
        try:
            with client.create(name) as out:
                out.write(name.encode())
            with client.read(name) as file:
                assert file.read() == name.encode()
            print("ok", flush=True)
        except (OSError, RuntimeError) as error:
            print(repr(error), flush=True)
        time.sleep(0.01)
    held.write(b" and after")
