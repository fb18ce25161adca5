"""How long a cluster takes to copy back the blocks of a DataNode that has died."""

import re
import subprocess

from .clusters import Cluster
from .inputs import Inputs
from .measure import Trial
from .waiting import require, wait_until

# Only shortens the wait before the clock starts.
QUICK_DEATH = {"dfs.namenode.heartbeat.recheck-interval": 500}


def heal(cluster: Cluster, inputs: Inputs) -> Trial:
    """Every file has a replica on the cluster's own DataNode and one on another, which dies as a third joins."""
    cluster.stop()
    cluster.start(QUICK_DEATH)

    def report() -> str:
        # tusk's client, on both clusters: a JVM for each question would hold up what is being timed.
        command = [str(cluster.tusk), "dfsadmin", "-report"]
        return subprocess.run(command, env=cluster.env, check=True, capture_output=True, text=True).stdout

    def is_healed() -> bool:
        live = report().split("Dead datanodes")[0]
        full_nodes = sum(int(blocks) >= inputs.file_count for blocks in re.findall(r"Num of Blocks: (\d+)", live))
        return full_nodes == 2 and "Under replicated blocks: 0\n" in live

    victim = cluster.add_datanode()
    require(lambda: "Live datanodes (2)" in report() and "Safe mode" not in report(), "a second DataNode")
    cluster.run([cluster.tusk, "dfs", "-D", "dfs.replication=2", "-put", inputs.small_files, "/healed"])
    require(is_healed, "two replicas of every file")
    cluster.add_datanode()
    require(lambda: "Live datanodes (3)" in report(), "a third DataNode")
    victim.kill()
    require(lambda: "Dead datanodes (1)" in report(), "the DataNode to be declared dead")
    # With its defaults Hadoop would take most of an hour, so a wait that is cut short is reported as such.
    return Trial(work=lambda: wait_until(is_healed), output=lambda: cluster.digest("/healed/*"))
