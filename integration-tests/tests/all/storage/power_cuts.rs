//! A power cut of a whole cluster, after every write, sync and rename that either of its servers makes.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;

use tokio::runtime::Runtime;
use tokio::task::JoinHandle;
use tusk_client::blocking::FileSystem;
use tusk_client::hdfs::Hdfs;
use tusk_client::{Config, CreateOptions};
use tusk_daemon::disk::{Loss, Recorder};
use tusk_daemon::{CancellationToken, Context, Disk, Server};
use tusk_datanode::DataNode;
use tusk_namenode::NameNode;
use tusk_protocol::proto::hdfs::SaveNamespaceRequestProto;

use crate::harness::{define_all, noise, wait_until};

const SETTINGS: &str = "fs.defaultFS=hdfs://localhost:0 dfs.namenode.http-address=localhost:0 dfs.replication=1
    dfs.datanode.address=localhost:0 dfs.datanode.ipc.address=localhost:0 dfs.datanode.http.address=localhost:0
    dfs.blocksize=2k dfs.namenode.fs-limits.min-block-size=0 dfs.namenode.accesstime.precision=0";

/// Each file, with the bytes that it must start with and those that it may go on with.
type Files = BTreeMap<&'static str, (Vec<u8>, Vec<u8>)>;

/// In this process, so that their disk can be recorded.
struct Servers<'a> {
    runtime: &'a Runtime,
    fs: FileSystem,
    running: Vec<(CancellationToken, JoinHandle<()>)>,
}

impl<'a> Servers<'a> {
    fn start(runtime: &'a Runtime, root: &Path, disk: &Disk) -> Self {
        let mut config = config(root);
        let (namenode, datanode) = (NameNode::bind(&mut config).unwrap(), DataNode::bind(&mut config).unwrap());
        let fs = FileSystem::on_runtime(tusk_client::FileSystem::new(&config).unwrap(), runtime.handle().clone());
        let mut servers = Self { runtime, fs, running: Vec::new() };
        servers.run(namenode, &config, disk);
        servers.run(datanode, &config, disk);
        servers
    }

    fn run(&mut self, server: impl Server, config: &Config, disk: &Disk) {
        let context = Context { disk: disk.clone(), ..Context::new(config.clone()) };
        let (shutdown, ready) = (context.shutdown.clone(), context.ready.clone());
        let mut task = self.runtime.spawn(async { server.run(context).await.unwrap() });
        self.runtime.block_on(async {
            tokio::select! {
                () = ready.wait() => {}
                ended = &mut task => panic!("a server did not start: {ended:?}"),
            }
        });
        self.running.push((shutdown, task));
    }

    fn hdfs<T>(&self, call: impl AsyncFnOnce(&Hdfs) -> tusk_client::Result<T>) -> T {
        self.fs.block_on(call(&self.fs.as_async().hdfs(&self.fs.resolve("/").unwrap()).unwrap())).unwrap()
    }

    /// Every file's content, once any that was open has been recovered.
    fn contents(&self) -> BTreeMap<String, Vec<u8>> {
        let read = |file: tusk_client::FileStatus| {
            if !self.hdfs(async |hdfs| hdfs.recover_lease(&file.path).await) {
                wait_until("a recovery", || self.hdfs(async |hdfs| hdfs.is_file_closed(&file.path).await));
            }
            (file.path.path().to_owned(), self.fs.read(&file.path).unwrap())
        };
        self.fs.list(&self.fs.resolve("/").unwrap()).unwrap().into_iter().map(read).collect()
    }
}

impl Drop for Servers<'_> {
    fn drop(&mut self) {
        while let Some((shutdown, task)) = self.running.pop() {
            shutdown.cancel();
            assert!(self.runtime.block_on(task).is_ok() || std::thread::panicking());
        }
    }
}

fn config(root: &Path) -> Config {
    let mut config = Config::from_iter([("hadoop.tmp.dir", root.display())]);
    define_all(&mut config, &[SETTINGS]);
    config
}

/// Does one of everything. Returns each state that was promised, and the steps during which it may be found.
fn work(servers: &Servers, recorder: &Recorder) -> Vec<(std::ops::Range<usize>, Files)> {
    let (fs, data) = (&servers.fs, noise(1, 6000));
    let path = |name| fs.resolve(name).unwrap();
    let mut history = vec![(0..usize::MAX, Files::new())];
    // Until `action` returns, the state before it may be found too.
    let mut step = |name, content: Option<(usize, usize)>, gone: Option<&str>, action: &mut dyn FnMut()| {
        let mut files = history.last().unwrap().1.clone();
        files.retain(|other, _| Some(*other) != gone);
        files.extend(content.map(|(sure, most)| (name, (data[..sure].to_vec(), data[sure..most].to_vec()))));
        let start = recorder.steps();
        action();
        history.last_mut().unwrap().0.end = recorder.steps().max(start + 1);
        history.push((start..usize::MAX, files));
    };
    let mut open = None;
    step("/a", Some((0, 2700)), None, &mut || open = fs.create(&path("/a"), &CreateOptions::default()).ok());
    step("/a", Some((2700, 2900)), None, &mut || {
        let writer = open.as_mut().unwrap();
        writer.write_all(&data[..2700]).and_then(|()| Ok(writer.hsync()?)).unwrap();
    });
    step("/a", Some((2900, 2900)), None, &mut || {
        let mut writer = open.take().unwrap();
        writer.write_all(&data[2700..2900]).and_then(|()| Ok(writer.close()?)).unwrap();
    });
    step("/b", Some((2900, 2900)), Some("/a"), &mut || fs.rename(&path("/a"), &path("/b")).unwrap());
    step("", None, None, &mut || _ = servers.hdfs(async |hdfs| hdfs.call(&SaveNamespaceRequestProto::default()).await));
    step("/b", Some((2900, 4500)), None, &mut || open = fs.append(&path("/b")).ok());
    step("/b", Some((4500, 4500)), None, &mut || {
        let mut writer = open.take().unwrap();
        writer.write_all(&data[2900..4500]).and_then(|()| Ok(writer.close()?)).unwrap();
    });
    step("/b", Some((2300, 2300)), None, &mut || _ = servers.hdfs(async |hdfs| hdfs.truncate(&path("/b"), 2300).await));
    wait_until("the truncate", || servers.hdfs(async |hdfs| hdfs.is_file_closed(&path("/b")).await));
    step("", None, Some("/b"), &mut || assert!(fs.delete(&path("/b"), false).unwrap()));
    history
}

#[test]
fn no_power_cut_loses_what_was_acknowledged_or_needs_repair() {
    // In memory, where the syncs of hundreds of restarts cost nothing.
    let scratch = || tempfile::tempdir_in("/dev/shm").unwrap();
    let (runtime, root) = (Runtime::new().unwrap(), scratch());
    tusk_namenode::format(&config(root.path()), &Disk::default()).unwrap();
    let (recorder, disk) = Recorder::start(root.path()).unwrap();
    let history = work(&Servers::start(&runtime, root.path(), &disk), &recorder);

    assert!(recorder.steps() > 100);
    for step in 0..=recorder.steps() {
        for loss in [Loss::All, Loss::Seeded(step as u64)] {
            let after = scratch();
            recorder.cut(step, loss, after.path()).unwrap();
            let found = Servers::start(&runtime, after.path(), &Disk::default()).contents();
            let is_found = |files: &Files| {
                files.keys().eq(found.keys())
                    && files.values().zip(found.values()).all(|((sure, maybe), content)| {
                        content.strip_prefix(&sure[..]).is_some_and(|rest| maybe.starts_with(rest))
                    })
            };
            let lens = Vec::from_iter(found.iter().map(|(name, content)| (name, content.len())));
            let is_promised = history.iter().any(|(steps, files)| steps.contains(&step) && is_found(files));
            assert!(is_promised, "found {lens:?} after step {step} with {loss:?}");
        }
    }
}
