//! The files that a task writes beside its part file. They are committed with it.

use std::any::TypeId;
use std::marker::PhantomData;
use std::sync::Arc;

use foldhash::HashMap;

use super::committer::file_name;
use super::{Committer, OutputFormat, OutputStage, PartFile, Writing};
use crate::ids::JobId;
use crate::plan::JobSpec;
use crate::{Datum, Error, Position, Result, Task, counters};

/// Each holds buffers and a connection until the task ends.
const MAX_OUTPUTS: usize = 400;

pub struct NamedOutputs {
    job: JobId,
    committer: Committer,
    names_task_kind: bool,
    open: HashMap<String, Output>,
    record: Vec<u8>,
}

struct Output {
    file: PartFile,
    file_name: String,
    /// Of its format, keys and values.
    types: TypeId,
}

impl NamedOutputs {
    pub fn new(job: &JobSpec, names_task_kind: bool) -> Self {
        let (open, record) = Default::default();
        Self { job: job.id.clone(), committer: job.committer.clone(), names_task_kind, open, record }
    }

    pub fn write<O: OutputFormat, K: Datum, V: Datum>(
        &mut self,
        task: &Task,
        name: &str,
        format: O,
        key: K::Ref<'_>,
        value: V::Ref<'_>,
    ) -> Result<()> {
        let types = TypeId::of::<(O, K, V)>();
        let output = match self.open.get_mut(name) {
            Some(output) if output.types == types => output,
            Some(_) => return Err(refusal(name, "it was first given another format, or other types")),
            None => {
                let output = self.create(task, name, &Writing::<O, K, V>(Arc::new(format), PhantomData), types)?;
                self.open.entry(name.to_owned()).or_insert(output)
            }
        };
        self.record.clear();
        K::encode(key, Position::Last, &mut self.record);
        let key_len = self.record.len();
        V::encode(value, Position::Last, &mut self.record);
        output.file.push(&self.record[..key_len], &self.record[key_len..])
    }

    fn create(&self, task: &Task, name: &str, format: &dyn OutputStage, types: TypeId) -> Result<Output> {
        let is_allowed = |character: char| character.is_alphanumeric() || "-_.=".contains(character);
        if name.split('/').any(|part| matches!(part, "" | "." | "..") || !part.chars().all(is_allowed)) {
            return Err(refusal(name, "a name has letters, digits, `-`, `_`, `.` and `=`, with `/` after a folder"));
        }
        let stem = file_name(name, task.attempt().task, self.names_task_kind);
        if stem == self.committer.part_name(task.attempt().task, self.names_task_kind) {
            return Err(refusal(name, "the job's main output has that name"));
        }
        if self.open.len() == MAX_OUTPUTS {
            return Err(refusal(name, "a task has at most 400\nhint: spread the names over more reduce tasks"));
        }
        let codec = format.file_codec(task.config())?;
        let file_name = stem + codec.map_or("", |codec| codec.suffix());
        let path = self.committer.attempt_file(&self.job, task.attempt(), &file_name);
        Ok(Output { file: PartFile::create(task.fs(), path, format.start(task.config())?, codec)?, file_name, types })
    }

    /// Returns the paths that the files get in the output folder.
    pub fn close(self, task: &Task) -> Result<Vec<String>> {
        let close = |output: Output| {
            task.add(counters::BYTES_WRITTEN, output.file.close()?);
            Ok(output.file_name)
        };
        self.open.into_values().map(close).collect()
    }
}

fn refusal(name: &str, cause: &'static str) -> Error {
    Error::NamedOutput { name: name.escape_debug().to_string(), cause }
}
