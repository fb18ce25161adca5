//! Running a job from a test.

use std::fs;

use tempfile::TempDir;
use tusk_config::Config;
use tusk_config::keys::DEFAULT_FS;

use crate::{Counters, Error, Job, Program, Result};

/// What a job made of a few lines of text, in this process and with no cluster.
///
/// ```
/// use tusk_mapred::{Lines, Text, TextOutput, Trial, read};
///
/// let sort = |_| read(Lines).map::<Text, ()>(|line, out| out.emit(line.bytes, ())).write(TextOutput);
/// let trial = Trial::run(sort, &[], &["b\na\n"])?;
/// assert_eq!(trial.text("part")?, "a\nb\n");
/// assert_eq!(trial.counters.get("Map-Reduce Framework", "Map input records"), 2);
/// # Ok::<(), tusk_mapred::Error>(())
/// ```
pub struct Trial {
    /// The job's counters.
    pub counters: Counters,
    folder: TempDir,
}

impl Trial {
    /// Runs the job with `settings`, each as `KEY=VALUE`. Each of `inputs` is the content of an input file.
    pub fn run<J: Job>(
        define: impl Fn(Config) -> J + Send + Sync + 'static,
        settings: &[&str],
        inputs: &[impl AsRef<[u8]>],
    ) -> Result<Self> {
        let mut config = Config::from_iter([(DEFAULT_FS.name, "file:///")]);
        settings.iter().try_for_each(|setting| config.define(setting))?;
        let folder = TempDir::with_prefix("tusk-").map_err(Error::Scratch)?;
        let path = |name: String| folder.path().join(name).to_string_lossy().into_owned();
        let paths: Vec<_> = (0..inputs.len()).map(|index| path(format!("input-{index}"))).collect();
        paths.iter().zip(inputs).try_for_each(|(path, content)| fs::write(path, content)).map_err(Error::Scratch)?;
        let paths: Vec<_> = paths.iter().map(String::as_str).collect();
        let counters =
            Program::new().quiet().step("trial", define).submit("trial", config, &paths, &path("out".into()))?;
        Ok(Self { counters, folder })
    }

    /// The files of the output `name`, one after another: `part`, or one that the job [named](crate::Task::write_to).
    pub fn text(&self, name: &str) -> Result<String> {
        let stem = self.folder.path().join("out").join(format!("{name}-"));
        let Ok(entries) = fs::read_dir(stem.with_file_name("")) else { return Ok(String::new()) };
        let mut files: Vec<_> =
            entries.map(|entry| Ok(entry?.path())).collect::<Result<_, _>>().map_err(Error::Scratch)?;
        files.retain(|file| {
            let number = file.to_str().zip(stem.to_str()).and_then(|(file, stem)| file.strip_prefix(stem));
            number.is_some_and(|number| number.trim_start_matches(['m', 'r', '-']).parse::<u32>().is_ok())
        });
        files.sort();
        files.iter().map(|file| fs::read_to_string(file).map_err(Error::reading(&file.display()))).collect()
    }
}
