//! Finding a job's input files, by Hadoop's rules.

use std::ops::Range;

use futures_util::{StreamExt, TryStreamExt, stream};
use tusk_client::{BlockLocation, FileStatus, FileSystem, FsPath, blocking};
use tusk_config::Config;

use crate::plan::Place;
use crate::{Error, Result, Split, keys};

const PARALLEL_LISTINGS: usize = 32;

pub struct InputFile {
    pub path: FsPath,
    /// Which of the inputs named it.
    pub input: usize,
    pub len_bytes: u64,
    pub block_bytes: u64,
    /// Each block's range in the file, and where its replicas are.
    pub blocks: Vec<(Range<u64>, Vec<Place>)>,
}

/// The files that a job would read for `input`, each as one split, in the order of their paths.
pub fn list_input(fs: &blocking::FileSystem, config: &Config, input: &str) -> Result<Vec<Split>> {
    let mut files = fs.block_on(list(fs.as_async(), config, &[input]))?;
    files.sort_by(|a, b| a.path.path().cmp(b.path.path()));
    Ok(files.iter().map(|file| file.split(0..file.len_bytes)).collect())
}

/// The files that `inputs` name: each is a file, a folder of files, a glob that matches some of either, or a list of
/// these between commas.
pub async fn list(fs: &FileSystem, config: &Config, inputs: &[&str]) -> Result<Vec<InputFile>> {
    let is_recursive = config.get(&keys::RECURSIVE)?;
    let mut paths = Vec::new();
    for (index, input) in inputs.iter().enumerate() {
        for pattern in patterns(fs, input).await? {
            paths.extend(expand(fs, fs.resolve(pattern)?).await?.into_iter().map(|path| (index, path)));
        }
    }
    let mut files = Vec::new();
    while !paths.is_empty() {
        let listings = stream::iter(&paths).map(|(_, path)| fs.list_located(path)).buffered(PARALLEL_LISTINGS);
        let listings: Vec<_> = listings.try_collect().await?;
        for ((input, _), entries) in std::mem::take(&mut paths).into_iter().zip(listings) {
            for (status, blocks) in entries.into_iter().filter(|(status, _)| !is_hidden(&status.path)) {
                match status.is_dir {
                    false => files.push(InputFile::new(input, status, blocks)),
                    true if is_recursive => paths.push((input, status.path)),
                    true => return Err(Error::NestedInput(status.path.to_string())),
                }
            }
        }
    }
    Ok(files)
}

/// Commas part a list, except inside a glob's braces, and in the name of a file that exists.
async fn patterns<'a>(fs: &FileSystem, list: &'a str) -> Result<Vec<&'a str>> {
    if let (true, Ok(whole)) = (list.contains(','), fs.resolve(list))
        && matches!(fs.status(&whole).await, Ok(Some(_)))
    {
        return Ok(vec![list]);
    }
    let mut depth = 0;
    let is_border = |character| {
        depth += i32::from(character == '{') - i32::from(character == '}');
        character == ',' && depth == 0
    };
    let patterns: Vec<_> = list.split(is_border).collect();
    if patterns.contains(&"") {
        Err(Error::Usage(format!("the input `{list}` has an empty path")))
    } else {
        Ok(patterns)
    }
}

async fn expand(fs: &FileSystem, pattern: FsPath) -> Result<Vec<FsPath>> {
    let mut paths = match fs.glob(&pattern).await {
        Ok(matches) if !matches.is_empty() => matches.into_iter().map(|status| status.path).collect(),
        // Its name may only look like a glob.
        _ if fs.status(&pattern).await?.is_some() => vec![pattern.clone()],
        no_match => return Err(no_match.map_or_else(Error::from, |_| Error::NoInput(pattern.to_string()))),
    };
    paths.retain(|path| !is_hidden(path));
    if paths.is_empty() { Err(Error::HiddenInput(pattern.to_string())) } else { Ok(paths) }
}

fn is_hidden(path: &FsPath) -> bool {
    path.name().starts_with(['_', '.'])
}

impl InputFile {
    fn new(input: usize, status: FileStatus, blocks: Vec<BlockLocation>) -> Self {
        let blocks = blocks.into_iter().map(|BlockLocation { offset, len, replicas }| {
            let places = replicas.into_iter().map(|replica| Place { host: replica.host, rack: replica.rack });
            (offset..offset + len, places.collect())
        });
        Self {
            path: status.path,
            input,
            len_bytes: status.len,
            block_bytes: status.block_size,
            blocks: blocks.collect(),
        }
    }

    pub fn split(&self, Range { start, end }: Range<u64>) -> Split {
        Split { file: self.path.clone(), start, end, file_len_bytes: self.len_bytes, input: self.input }
    }
}
