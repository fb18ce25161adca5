use tusk_client::yarn::Event;
use tusk_protocol::yarn::{Container, ContainerRequest, LaunchContext, Resource, env, exit_status};
use tusk_yarn::keys;

use crate::harness::{Yarn, death_of, deletion_of};

#[tokio::test]
async fn a_container_gets_its_own_environment_and_private_folders() {
    let yarn = Yarn::start(1, &[("yarn.nodemanager.admin-env.HADOOP_CONF_DIR", "/a,b")]).await;
    let mut job = yarn.job().await;
    let mut launch = yarn.launch(
        r#"set -eux; test "$CLASSPATH" = "$PWD/x:/a,b"; test "$NM_HOST" = 127.0.0.1; test -z "${CARGO:-}"
           test -d tmp -a -x "$TUSK_BINARY"; IFS=,
           test "$(stat -c %a . "$LOG_DIRS" "$LOG_DIRS/.." $LOCAL_DIRS | sort -u)" = 700
           test "$(stat -c %a "$HADOOP_TOKEN_FILE_LOCATION")" = 600
           mkdir -p stubborn/folder; chmod -R 500 stubborn; pwd > "$DIR/work""#,
    );
    launch.environment.extend(
        [("CLASSPATH", "$PWD/x<CPS>{{HADOOP_CONF_DIR}}"), ("NM_HOST", "other")]
            .map(|(name, value)| (name.into(), value.into())),
    );
    job.run_well(&launch).await;
    deletion_of(yarn.line("work").await).await;
}

#[tokio::test]
async fn what_a_command_leaves_running_is_killed() {
    let yarn = Yarn::start(1, &[]).await;
    let status = yarn.job().await.run(&yarn.launch(r#"sleep 600 & echo $! > "$DIR/orphan"; kill -9 $$"#)).await;
    assert_eq!(status.exit_status, 137);
    death_of(yarn.pid("orphan").await).await;
}

#[tokio::test]
async fn a_container_that_outgrows_its_memory_is_stopped_unless_it_polices_itself() {
    let yarn = Yarn::start(1, &[(keys::MEMORY_INTERVAL.name, "10")]).await;
    let mut job = yarn.job().await;
    // `tail` holds on to all of it until its input ends.
    let hoard = |seconds| yarn.launch(&format!("(head -c 300M /dev/zero; sleep {seconds}) | tail -c 300M > /dev/null"));
    let status = job.run(&hoard(600)).await;
    assert_eq!(status.exit_status, exit_status::OVER_MEMORY);
    assert!(status.diagnostics.contains("but was granted 256 MB"), "{}", status.diagnostics);

    let mut exempt = hoard(1);
    exempt.environment.insert(env::POLICES_ITSELF.into(), "1".into());
    job.run_well(&exempt).await;
}

#[tokio::test]
async fn a_stopped_container_may_tidy_up() {
    let yarn = Yarn::start(1, &[(keys::KILL_DELAY.name, "30s")]).await;
    let mut job = yarn.job().await;
    let script = r#"trap 'echo tidied > "$DIR/end"; exit' TERM; echo > "$DIR/ready"; while :; do sleep 0.01; done"#;
    let (container, nodes) = (job.start(&[], &yarn.launch(script)).await, job.master.node_managers());
    yarn.line("ready").await;
    assert_eq!(nodes.status(&container).await.unwrap(), None);
    nodes.stop(&container).await.unwrap();
    let status = job.completion().await;
    assert_eq!((status.exit_status, &*yarn.line("end").await), (exit_status::STOPPED_BY_MASTER, "tidied"));
    assert_eq!(nodes.status(&container).await.unwrap(), Some(status));
}

#[tokio::test]
async fn a_released_container_is_stopped_and_its_room_goes_to_the_next() {
    let yarn = Yarn::start(1, &[]).await;
    let mut job = yarn.job().await;
    let container = job.start(&[], &yarn.launch(r#"echo $$ > "$DIR/task"; exec sleep 600"#)).await;
    let task = yarn.pid("task").await;
    let [cancelled, waiting] = [(); 2].map(|()| job.master.request(ContainerRequest::new(Resource::new(1792, 1))));
    job.master.cancel(cancelled);
    job.master.release(container.id);
    assert!(matches!(job.event().await, Event::Granted(request, _) if request == waiting));
    death_of(task).await;
}

#[tokio::test]
async fn an_unused_container_is_taken_back() {
    let yarn = Yarn::start(1, &[(keys::ALLOCATION_EXPIRY.name, "2s")]).await;
    let mut job = yarn.job().await;
    let container = job.container(&[]).await;
    let status = job.completion().await;
    assert_eq!((status.id, status.exit_status), (container.id, exit_status::ABORTED));
}

#[tokio::test]
async fn a_bad_start_is_refused_by_name() {
    let yarn = Yarn::start(2, &[]).await;
    let (mut job, mut other_job) = (yarn.job().await, yarn.job().await);
    let (here, there) = (job.container(&["127.0.0.1"]).await, job.container(&["127.0.0.2"]).await);
    let others = other_job.container(&["127.0.0.1"]).await;
    let (nodes, fine) = (job.master.node_managers(), yarn.launch("true"));
    let refusal = async |container: &Container, launch: &LaunchContext| {
        nodes.start(container, launch).await.unwrap_err().to_string()
    };

    assert!(refusal(&Container { token: there.token, ..here.clone() }, &fine).await.contains("for this node"));
    assert!(refusal(&others, &fine).await.contains("another attempt"));
    let service_data = [("spark_shuffle".into(), "".into())].into();
    assert!(refusal(&here, &LaunchContext { service_data, ..fine.clone() }).await.contains("spark_shuffle"));
    let environment = [("A B".into(), String::new())].into();
    assert!(
        refusal(&here, &LaunchContext { environment, ..fine.clone() }).await.contains("\"A B\" is not a valid name")
    );

    nodes.start(&here, &fine).await.unwrap();
    job.completion().await;
    assert!(refusal(&here, &fine).await.contains("started before"));
}
