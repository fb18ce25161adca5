use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use tempfile::TempDir;
use tokio::task::JoinHandle;
use tusk_client::yarn::{Cluster, Event, Master};
use tusk_config::Config;
use tusk_daemon::{Context, Disk, Secret, Server};
use tusk_protocol::token::{Credentials, Token};
use tusk_protocol::yarn::{
    ApplicationId, ApplicationReport, AttemptId, Container, ContainerId, ContainerRequest, ContainerStatus,
    LaunchContext, Resource, Submission, shell, token_kind,
};
use tusk_yarn::{Error, NodeManager, ResourceManager, keys};

const PATIENCE: Duration = Duration::from_secs(45);
pub const SMALL: Resource = Resource::new(256, 1);

/// Node N is 127.0.0.N, has 2048 MB, and lies in a rack of its own.
pub struct Yarn {
    pub config: Config,
    pub client: Cluster,
    pub resource_manager: Running,
    pub nodes: Vec<Running>,
    pub dir: TempDir,
}

pub struct Running {
    pub context: Context,
    pub task: JoinHandle<Result<(), Error>>,
}

/// An application whose master is played by the test, while a `sleep` stands in its container.
pub struct Job {
    pub id: ApplicationId,
    pub master: Master,
}

impl Running {
    pub async fn spawn<S: Server<Error = Error>>(mut config: Config) -> Self {
        // A child that another test is starting shares this process's sockets until it execs, closed ones too.
        let is_port_held = |error: &Error| matches!(error, Error::Daemon(tusk_daemon::Error::Bind { .. }));
        let bind = || Some(S::bind(&mut config)).filter(|bound| !bound.as_ref().is_err_and(is_port_held));
        let server = until(bind).await.unwrap();
        let context = Context::new(config);
        Self { task: tokio::spawn(server.run(context.clone())), context }
    }

    pub async fn start<S: Server<Error = Error>>(config: Config) -> Self {
        let running = Self::spawn::<S>(config).await;
        soon(running.context.ready.wait()).await;
        running
    }

    pub async fn stop(&mut self) {
        self.context.shutdown.cancel();
        soon(&mut self.task).await.unwrap().unwrap();
    }
}

impl Yarn {
    pub async fn start(nodes: usize, settings: &[(&str, &str)]) -> Self {
        // A folder with a space in its name, as users have.
        let dir = tempfile::Builder::new().prefix("tusk yarn").tempdir().unwrap();
        fs::write(dir.path().join("racks"), "127.0.0.1 /r1\n127.0.0.2 /r2\n").unwrap();
        let mut config = Config::from_iter([
            ("hadoop.tmp.dir", dir.path().display().to_string()),
            ("net.topology.table.file.name", dir.path().join("racks").display().to_string()),
            (keys::NODE_MEMORY_MB.name, "2048".into()),
            (keys::SHUFFLE_PORT.name, "0".into()),
        ]);
        // An address of its own, so that no other test's socket can take a port while its server restarts.
        let host = format!("127.{}.{}.{}", fastrand::u8(1..), fastrand::u8(..), fastrand::u8(1..255));
        let addresses = [
            &keys::RESOURCE_MANAGER_ADDRESS,
            &keys::SCHEDULER_ADDRESS,
            &keys::TRACKER_ADDRESS,
            &keys::ADMIN_ADDRESS,
            &keys::RESOURCE_MANAGER_WEB_ADDRESS,
        ];
        config.extend(addresses.map(|key| (key, format!("{host}:0"))));
        config.extend(settings.iter().copied());
        Secret::load_or_create(&config, &Disk::default()).unwrap();

        let resource_manager = Running::start::<ResourceManager>(config).await;
        let config = resource_manager.context.config.clone();
        let mut yarn =
            Self { client: Cluster::new(&config).unwrap(), config, resource_manager, nodes: Vec::new(), dir };
        for _ in 0..nodes {
            yarn.add_node().await;
        }
        yarn
    }

    pub fn node_config(&self, number: usize) -> Config {
        let mut config = self.config.clone();
        config.set("yarn.nodemanager.hostname", format!("127.0.0.{number}"));
        config
            .set(&keys::LOCAL_DIRS, ["a", "b"].map(|disk| format!("${{hadoop.tmp.dir}}/node{number}{disk}")).join(","));
        config
    }

    pub async fn add_node(&mut self) {
        self.nodes.push(Running::start::<NodeManager>(self.node_config(self.nodes.len() + 1)).await);
    }

    pub async fn start_resource_manager_again(&mut self) {
        self.resource_manager = Running::start::<ResourceManager>(self.config.clone()).await;
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }

    /// Runs `script` in bash, where `$DIR` is the test's folder.
    pub fn launch(&self, script: &str) -> LaunchContext {
        let environment = [("DIR".into(), self.dir.path().display().to_string())].into();
        LaunchContext { command: format!("exec bash -c {}", shell::literal(script)), environment, ..Default::default() }
    }

    pub async fn submission(&self, master: LaunchContext) -> Submission {
        let id = self.client.new_application().await.unwrap();
        Submission::new(id, "test", "TEST", &ContainerRequest::new(SMALL), master)
    }

    pub async fn submit(&self, master: LaunchContext) -> ApplicationId {
        let submission = self.submission(master).await;
        self.client.submit(&submission).await.unwrap();
        submission.id
    }

    /// A master that leaves its tokens and its process id where the test finds them.
    pub fn stand_in(&self) -> LaunchContext {
        self.launch(
            r#"id=${CONTAINER_ID/_e??_/_}; cp "$HADOOP_TOKEN_FILE_LOCATION" "$DIR/$id.tokens"
                       echo $$ > "$DIR/$id"; exec sleep 600"#,
        )
    }

    pub async fn job(&self) -> Job {
        self.take_over(self.submit(self.stand_in()).await, 1).await
    }

    pub async fn take_over(&self, id: ApplicationId, attempt: u32) -> Job {
        let token = self.master_token(id, attempt).await;
        Job { id, master: Master::register(&self.config, token, None).await.unwrap() }
    }

    pub async fn master_pid(&self, application: ApplicationId, attempt: u32) -> u32 {
        self.pid(&master_name(application, attempt)).await
    }

    pub async fn master_token(&self, application: ApplicationId, attempt: u32) -> Token {
        self.master_pid(application, attempt).await;
        let file = fs::read(self.path(&format!("{}.tokens", master_name(application, attempt)))).unwrap();
        Credentials::decode(&file).unwrap().token_of_kind(token_kind::MASTER).unwrap().clone()
    }

    /// The line that a container writes to `$DIR/name`.
    pub async fn line(&self, name: &str) -> String {
        until(|| Some(fs::read_to_string(self.path(name)).ok()?.strip_suffix('\n')?.to_owned())).await
    }

    pub async fn pid(&self, name: &str) -> u32 {
        self.line(name).await.parse().unwrap()
    }

    pub async fn outcome(&self, id: ApplicationId) -> ApplicationReport {
        let mut report = self.client.report(id).await.unwrap();
        while !report.state.is_over() {
            report = soon(self.client.watch(&report)).await.unwrap();
        }
        report
    }
}

impl Job {
    pub async fn event(&mut self) -> Event {
        soon(self.master.next_event()).await.unwrap()
    }

    pub async fn container(&mut self, hosts: &[&str]) -> Container {
        let hosts = hosts.iter().map(|host| host.to_string()).collect();
        let request = self.master.request(ContainerRequest { hosts, ..ContainerRequest::new(SMALL) });
        match self.event().await {
            Event::Granted(answered, container) if answered == request => container,
            other => panic!("expected a grant, not {other:?}"),
        }
    }

    pub async fn start(&mut self, hosts: &[&str], launch: &LaunchContext) -> Container {
        let container = self.container(hosts).await;
        self.master.node_managers().start(&container, launch).await.unwrap();
        container
    }

    pub async fn completion(&mut self) -> ContainerStatus {
        match self.event().await {
            Event::Completed(status) => status,
            other => panic!("expected a completion, not {other:?}"),
        }
    }

    pub async fn run(&mut self, launch: &LaunchContext) -> ContainerStatus {
        self.start(&[], launch).await;
        self.completion().await
    }

    pub async fn run_well(&mut self, launch: &LaunchContext) {
        let status = self.run(launch).await;
        assert_eq!(status.exit_status, 0, "{}", status.diagnostics);
    }
}

fn master_name(application: ApplicationId, number: u32) -> String {
    ContainerId { attempt: AttemptId { application, number }, epoch: 0, number: 1 }.to_string()
}

pub async fn soon<T>(work: impl Future<Output = T>) -> T {
    tokio::time::timeout(PATIENCE, work).await.expect("it took too long")
}

pub async fn until<T>(mut look: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        match look() {
            Some(found) => return found,
            None => assert!(start.elapsed() < PATIENCE, "it never happened"),
        }
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
}

/// A zombie counts as dead, since not every machine's first process reaps them.
pub fn is_alive(pid: u32) -> bool {
    fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
}

pub async fn death_of(pid: u32) {
    until(|| (!is_alive(pid)).then_some(())).await;
}

pub async fn deletion_of(path: impl AsRef<Path>) {
    until(|| (!path.as_ref().exists()).then_some(())).await;
}
