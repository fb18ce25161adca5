use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::UNIX_EPOCH;

use tusk_protocol::yarn::{
    FinalStatus, LaunchContext, LocalResource, ResourceKind, ResourceUrl, Visibility, exit_status,
};
use tusk_yarn::keys;

use crate::harness::{Yarn, deletion_of};

fn resource(yarn: &Yarn, name: &str, kind: ResourceKind, visibility: Visibility) -> LocalResource {
    let metadata = fs::metadata(yarn.path(name)).unwrap();
    let modified_ms = metadata.modified().unwrap().duration_since(UNIX_EPOCH).unwrap().as_millis() as u64;
    let url = ResourceUrl {
        scheme: Some("file".into()),
        host: None,
        port: None,
        path: yarn.path(name).display().to_string(),
    };
    LocalResource { url, len_bytes: metadata.len(), modified_ms, kind, visibility }
}

fn with(launch: LaunchContext, resources: &[(&str, &LocalResource)]) -> LaunchContext {
    let resources = resources.iter().map(|(link, resource)| (link.to_string(), (*resource).clone())).collect();
    LaunchContext { resources, ..launch }
}

#[tokio::test]
async fn files_folders_and_archives_appear_under_their_links() {
    let yarn = Yarn::start(1, &[]).await;
    fs::create_dir_all(yarn.path("tree/sub")).unwrap();
    fs::write(yarn.path("tree/sub/tool"), "echo ran").unwrap();
    assert!(Command::new("tar").args(["czf", "tree.tgz", "tree"]).current_dir(&yarn.dir).status().unwrap().success());
    let file = resource(&yarn, "tree/sub/tool", ResourceKind::File, Visibility::Application);
    let folder = resource(&yarn, "tree", ResourceKind::File, Visibility::Public);
    let archive = resource(&yarn, "tree.tgz", ResourceKind::Archive, Visibility::Private);
    let script = r#"set -ex; test "$(bin/x; folder/sub/tool; unpacked/tree/sub/tool; sub/tool)" = $'ran\nran\nran\nran'
                    test "$(stat -Lc %a bin/x)" = 500"#;
    let links = [("bin/x", &file), ("folder", &folder), ("libjars/*", &folder), ("unpacked", &archive)];
    let launch = with(yarn.launch(script), &links);
    yarn.job().await.run_well(&launch).await;
}

#[tokio::test]
async fn a_file_that_cannot_be_fetched_fails_its_container_by_name() {
    let yarn = Yarn::start(1, &[]).await;
    let mut job = yarn.job().await;
    fs::write(yarn.path("data"), "1").unwrap();
    let data = resource(&yarn, "data", ResourceKind::File, Visibility::Private);

    let changed = LocalResource { modified_ms: data.modified_ms - 1, ..data.clone() };
    let status = job.run(&with(yarn.launch("true"), &[("data", &changed)])).await;
    assert_eq!(status.exit_status, exit_status::NOT_STARTED);
    assert!(status.diagnostics.contains("/data: it has changed"), "{}", status.diagnostics);

    let container = job.container(&[]).await;
    let outside = with(yarn.launch("true"), &[("../data", &data)]);
    assert!(job.master.node_managers().start(&container, &outside).await.unwrap_err().to_string().contains("../data"));

    fs::remove_file(yarn.path("data")).unwrap();
    assert!(job.run(&with(yarn.launch("true"), &[("data", &data)])).await.diagnostics.contains("does not exist"));
}

#[tokio::test]
async fn the_cache_serves_later_applications_and_drops_the_longest_unused() {
    let yarn = Yarn::start(1, &[(keys::CACHE_MB.name, "1")]).await;
    let mut files = Vec::new();
    for name in ["a", "b", "c"] {
        fs::write(yarn.path(name), vec![0; 400_000]).unwrap();
        files.push(resource(&yarn, name, ResourceKind::File, Visibility::Private));
    }
    let cached_copy = async |file| {
        let mut job = yarn.job().await;
        job.run_well(&with(yarn.launch(r#"readlink f > "$DIR/copy""#), &[("f", file)])).await;
        yarn.client.kill(job.id, "").await.unwrap();
        yarn.line("copy").await
    };
    let (a, b) = (cached_copy(&files[0]).await, cached_copy(&files[1]).await);
    fs::remove_file(yarn.path("a")).unwrap();
    assert_eq!(cached_copy(&files[0]).await, a);
    cached_copy(&files[2]).await;
    deletion_of(b).await;
    assert!(Path::new(&a).exists());
}

#[tokio::test]
async fn an_applications_own_files_go_with_it() {
    let yarn = Yarn::start(1, &[]).await;
    fs::write(yarn.path("conf"), "secret").unwrap();
    let conf = resource(&yarn, "conf", ResourceKind::File, Visibility::Application);
    let mut job = yarn.job().await;
    job.run_well(&with(yarn.launch(r#"readlink conf > "$DIR/copy""#), &[("conf", &conf)])).await;
    job.master.finish(FinalStatus::Succeeded, "").await.unwrap();
    let master = rustix::process::Pid::from_raw(yarn.master_pid(job.id, 1).await as i32).unwrap();
    rustix::process::kill_process(master, rustix::process::Signal::KILL).unwrap();
    deletion_of(yarn.line("copy").await).await;
    assert_eq!(yarn.outcome(job.id).await.final_status, FinalStatus::Succeeded);
}
