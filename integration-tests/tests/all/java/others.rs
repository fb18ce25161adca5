//! Applications with masters other than MapReduce's.

use super::{POEMS_COUNTS, cluster};
use crate::clients::{PROGRAMS, PYTHON, as_client};
use crate::harness::Outcome;
use crate::jobs::sorted_lines;

#[test]
#[ignore = "needs Java and Maven"]
fn distributed_shell_runs_a_command() {
    let cluster = cluster("--workers 2");
    let ran = cluster.dir().join("ran");
    cluster.write_local("script.sh", format!("echo \"$1 from $CONTAINER_ID\" >> '{}'\n", ran.display()));
    let sizes = "-master_memory 512 -container_memory 128 -num_containers 2";
    cluster.apache(&format!("distributedshell -shell_script script.sh -shell_args hello {sizes}")).ok();

    let ran = String::from_utf8(cluster.read_local("ran")).unwrap();
    let containers = Vec::from_iter(ran.lines().filter_map(|line| line.strip_prefix("hello from container_")));
    assert!(matches!(containers[..], [first, second] if first != second), "{ran}");
}

#[test]
#[ignore = "needs Python and Java"]
fn pyspark_runs_in_client_and_in_cluster_mode() {
    let cluster = cluster("");
    let find_home = ["-c", "import pyspark; print(pyspark.__path__[0], end='')"];
    let home = Outcome::of(as_client(&cluster, &*PYTHON).args(find_home)).ok();
    for mode in ["client", "cluster"] {
        let mut submit = as_client(&cluster, format!("{home}/bin/spark-submit"));
        submit.env("SPARK_HOME", &home).env("PYSPARK_PYTHON", &*PYTHON).env("SPARK_LOCAL_IP", "127.0.0.1");
        submit.env("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1");
        submit.args(["--master", "yarn", "--deploy-mode", mode, "--num-executors", "1"]);
        let settings = [
            &format!("spark.yarn.jars=local:{home}/jars/*"),
            "spark.yarn.appMasterEnv.SPARK_LOCAL_IP=127.0.0.1",
            "spark.executorEnv.SPARK_LOCAL_IP=127.0.0.1",
            "spark.ui.enabled=false",
        ];
        submit.args(settings.iter().flat_map(|setting| ["--conf", setting]));
        Outcome::of(submit.args([&format!("{PROGRAMS}/spark_on_yarn.py"), "/in", &format!("/{mode}")])).ok();
        assert_eq!(sorted_lines(&cluster.tusk(&format!("dfs -cat /{mode}/part-*")).ok()), POEMS_COUNTS);
    }
}
