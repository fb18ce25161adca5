use tusk_client::yarn::Master;
use tusk_config::Config;
use tusk_daemon::Server;
use tusk_protocol::proto::yarn::{AllocateRequestProto, RegisterApplicationMasterRequestProto};
use tusk_protocol::rpc::{Client, Identity};
use tusk_protocol::token::Token;
use tusk_protocol::yarn::{
    ApplicationState, ContainerRequest, FinalStatus, MASTER_PROTOCOL, Resource, Submission, class, exit_status,
};
use tusk_yarn::{NodeManager, ResourceManager, keys};

use crate::harness::{Running, SMALL, Yarn, death_of, deletion_of, is_alive, soon};

/// So long that a test would time out if anything in it waited for a heartbeat.
const NO_HEARTBEATS: [(&str, &str); 2] = [
    ("yarn.resourcemanager.nodemanagers.heartbeat-interval-ms", "59s"),
    ("yarn.nm.liveness-monitor.expiry-interval-ms", "1h"),
];

#[tokio::test]
async fn an_application_runs_from_submission_to_its_last_words() {
    let yarn = Yarn::start(2, &NO_HEARTBEATS).await;
    let nodes = yarn.client.nodes().await.unwrap();
    assert_eq!(
        Vec::from_iter(nodes.iter().map(|node| (&*node.rack, node.capacity.memory_mb))),
        [("/r1", 2048), ("/r2", 2048)]
    );
    assert!(yarn.client.runs_this_build().await.unwrap());

    let mut job = yarn.job().await;
    let running = yarn.client.report(job.id).await.unwrap();
    assert_eq!(running.state, ApplicationState::Running);
    job.master.set_progress(0.5);
    assert_eq!(soon(yarn.client.watch(&running)).await.unwrap().progress, 0.5);

    for host in ["127.0.0.2", "127.0.0.1"] {
        job.start(&[host], &yarn.launch(r#"echo "$NM_HOST" > "$DIR/host""#)).await;
        assert_eq!(job.completion().await.exit_status, exit_status::SUCCESS);
        assert_eq!(yarn.line("host").await, host);
    }
    job.start(&[], &yarn.launch(r#"echo $$ > "$DIR/straggler"; exec sleep 600"#)).await;
    let straggler = yarn.pid("straggler").await;

    job.master.finish(FinalStatus::Succeeded, "all done").await.unwrap();
    let report = yarn.outcome(job.id).await;
    assert_eq!((report.state, report.final_status), (ApplicationState::Finished, FinalStatus::Succeeded));
    assert_eq!(report.diagnostics, "all done");
    death_of(straggler).await;
    assert!(is_alive(yarn.master_pid(job.id, 1).await), "a master may linger to tell its client");
}

#[tokio::test]
async fn a_failing_master_is_tried_twice_and_its_stderr_is_reported() {
    let yarn = Yarn::start(1, &NO_HEARTBEATS).await;
    let id = yarn.submit(yarn.launch(r#"echo >> "$DIR/runs"; seq 9000 >&2; echo no such table >&2; exit 3"#)).await;
    let report = yarn.outcome(id).await;
    assert_eq!((report.state, report.final_status), (ApplicationState::Failed, FinalStatus::Failed));
    assert!(report.diagnostics.contains("attempt 2. It exited with status 3."), "{}", report.diagnostics);
    assert!(report.diagnostics.ends_with("9000\nno such table") && report.diagnostics.len() < 5000);
    assert_eq!(std::fs::read(yarn.path("runs")).unwrap().len(), 2);
}

#[tokio::test]
async fn a_kill_leaves_nothing_running_or_on_disk_but_logs() {
    let yarn = Yarn::start(1, &[]).await;
    let mut job = yarn.job().await;
    let script = r#"echo hello; echo "$LOG_DIRS" > "$DIR/logs"; echo "$LOCAL_DIRS" > "$DIR/dirs"
                    trap '' TERM; sleep 600 & echo $! > "$DIR/child"; wait"#;
    job.start(&[], &yarn.launch(script)).await;
    let child = yarn.pid("child").await;

    yarn.client.kill(job.id, "Not needed.").await.unwrap();
    let report = yarn.outcome(job.id).await;
    assert!(report.state == ApplicationState::Killed && report.diagnostics.ends_with("Not needed."), "{report:?}");
    assert!(soon(job.master.next_event()).await.unwrap_err().is(class::ATTEMPT_NOT_FOUND));
    death_of(child).await;
    death_of(yarn.master_pid(job.id, 1).await).await;
    for dir in yarn.line("dirs").await.split(',') {
        deletion_of(dir).await;
    }
    assert_eq!(std::fs::read_to_string(yarn.line("logs").await + "/stdout").unwrap(), "hello\n");
    assert_eq!(yarn.client.nodes().await.unwrap()[0].used, Resource::default());
}

#[tokio::test]
async fn a_silent_master_is_replaced_and_fenced() {
    let settings = [(keys::MASTER_EXPIRY.name, "1500"), (keys::HEARTBEAT_INTERVAL.name, "100")];
    let yarn = Yarn::start(1, &settings).await;
    let id = yarn.submit(yarn.stand_in()).await;
    let first_token = yarn.master_token(id, 1).await;
    death_of(yarn.master_pid(id, 1).await).await;
    let refused = Master::register(&yarn.config, first_token, None).await.err().unwrap();
    assert!(refused.is(class::ATTEMPT_NOT_FOUND), "{refused}");
    assert!(yarn.outcome(id).await.diagnostics.contains("attempt 2. It was silent"));
}

#[tokio::test]
async fn an_application_says_what_it_waits_for() {
    let mut yarn = Yarn::start(0, &NO_HEARTBEATS).await;
    assert!(!yarn.client.runs_this_build().await.unwrap());
    let id = yarn.submit(yarn.stand_in()).await;
    assert!(yarn.client.report(id).await.unwrap().diagnostics.starts_with("Waiting for a NodeManager"));
    yarn.add_node().await;
    yarn.take_over(id, 1).await;
    assert_eq!(yarn.client.report(id).await.unwrap().diagnostics, "");
}

#[tokio::test]
async fn what_can_never_run_is_refused_with_the_reason() {
    let yarn = Yarn::start(1, &[(keys::MAX_APPLICATIONS.name, "1")]).await;
    let submission = yarn.submission(yarn.stand_in()).await;
    let refusal = async |submission| yarn.client.submit(&submission).await.unwrap_err().to_string();
    let master_asks = ContainerRequest::new(Resource::new(4096, 1)).asks(0);
    assert!(refusal(Submission { master_asks, ..submission.clone() }).await.contains("4096 MB can never start"));
    assert!(refusal(Submission { queue: "fast".into(), ..submission.clone() }).await.contains("no queue \"fast\""));
    assert!(yarn.client.report(submission.id).await.unwrap_err().is(class::APPLICATION_NOT_FOUND));

    let mut job = yarn.job().await;
    assert!(refusal(submission).await.ends_with("maximum-applications) is 1"));
    job.master.request(ContainerRequest::new(Resource::new(2048, 1)));
    let refused = soon(job.master.next_event()).await.unwrap_err().to_string();
    assert!(refused.contains("the most that this application can get is 1792 MB"), "{refused}");
    job.master.finish(FinalStatus::Failed, &refused).await.unwrap();
}

#[tokio::test]
async fn allocate_grants_inside_the_call_and_repeats_a_missed_answer() {
    let yarn = Yarn::start(1, &[]).await;
    let token = yarn.master_token(yarn.submit(yarn.stand_in()).await, 1).await;
    let connect = |token| {
        Client::new(yarn.config.get(&keys::SCHEDULER_ADDRESS).unwrap(), MASTER_PROTOCOL, Identity::Token(token))
    };
    let ask = ContainerRequest::new(SMALL).asks(7).into_iter().map(Into::into).collect();
    let first = AllocateRequestProto { ask, response_id: Some(0), ..Default::default() };
    assert!(connect(Token { password: "wrong".into(), ..token.clone() }).call(&first).await.is_err());

    let master = connect(token);
    assert!(master.call(&first).await.unwrap_err().is(class::MASTER_NOT_REGISTERED));
    master.call(&RegisterApplicationMasterRequestProto::default()).await.unwrap();
    let answer = master.call(&first).await.unwrap();
    assert_eq!((answer.allocated_containers[0].allocation_request_id, answer.nm_tokens.len()), (Some(7), 1));
    assert_eq!(answer.limit.as_ref().unwrap().memory, Some(1536));
    assert_eq!(master.call(&first).await.unwrap(), answer);
    let second = master.call(&AllocateRequestProto { response_id: Some(1), ..first.clone() }).await.unwrap();
    assert_eq!((second.allocated_containers.len(), second.nm_tokens.len()), (1, 0));
    assert!(master.call(&first).await.unwrap_err().is(class::INVALID_MASTER_REQUEST));
}

#[tokio::test]
async fn a_node_joins_only_with_the_secret_and_a_folder_of_its_own() {
    let yarn = Yarn::start(1, &[]).await;
    let failure =
        async |config| soon(Running::spawn::<NodeManager>(config).await.task).await.unwrap().unwrap_err().to_string();
    assert!(failure(yarn.node_config(1)).await.contains("is in use by another server"));

    std::fs::write(yarn.path("other-secret"), "the secret of another cluster").unwrap();
    let mut config = yarn.node_config(2);
    config.set("tusk.secret.file", yarn.path("other-secret").display());
    assert!(failure(config).await.contains("the same secret"));
    assert_eq!(yarn.client.nodes().await.unwrap().len(), 1);
}

#[test]
fn a_setting_that_cannot_be_honoured_stops_the_start() {
    for (key, value) in
        [("yarn.node-labels.enabled", "TRUE"), (keys::MASTER_SHARE.name, "50"), (keys::NODE_EXPIRY.name, "10")]
    {
        let error = ResourceManager::bind(&mut Config::from_iter([(key, value)])).err().unwrap();
        assert!(error.to_string().starts_with(key), "{error}");
    }
    for (key, value) in [(keys::AUX_SERVICES.name, "spark_shuffle"), (keys::NODE_MEMORY_MB.name, "0")] {
        let error = NodeManager::bind(&mut Config::from_iter([(key, value)])).err().unwrap();
        assert!(error.to_string().starts_with(key), "{error}");
    }
}
