//! Finding the paths that a [`Pattern`] matches.

use std::io::ErrorKind;

use futures_util::future::try_join_all;

use crate::pattern::{Pattern, Sequence};
use crate::{FileStatus, FileSystem, FsPath, Result};

const CALLS_AT_ONCE: usize = 32;

impl FileSystem {
    /// What `pattern` matches, in order of path. A pattern without wildcards matches what is at that path, if anything.
    pub async fn glob(&self, pattern: &FsPath) -> Result<Vec<FileStatus>> {
        let mut found = Vec::new();
        for alternative in Pattern::alternatives(pattern.path())? {
            found.extend(self.walk(pattern.root(), &alternative).await?);
        }
        found.sort_by(|a, b| a.path.cmp(&b.path));
        found.dedup_by(|a, b| a.path == b.path);
        Ok(found)
    }

    async fn walk(&self, root: FsPath, pattern: &str) -> Result<Vec<FileStatus>> {
        // A status is known when a listing gave it. Literal components cost no call until the end.
        let mut reached: Vec<(FsPath, Option<FileStatus>)> = vec![(root, None)];
        for component in pattern.split('/').filter(|component| !component.is_empty()) {
            let component = Sequence::parse(component)?;
            reached.retain(|(_, status)| status.as_ref().is_none_or(|status| status.is_dir));
            if let Some(name) = component.literal() {
                reached.iter_mut().for_each(|entry| *entry = (entry.0.join(&name), None));
                continue;
            }
            for folders in std::mem::take(&mut reached).chunks(CALLS_AT_ONCE) {
                let found = try_join_all(folders.iter().map(|(folder, _)| self.matching(folder, &component))).await?;
                reached.extend(found.into_iter().flatten().map(|status| (status.path.clone(), Some(status))));
            }
        }
        let mut found = Vec::new();
        let unknown = Vec::from_iter(reached.extract_if(.., |(_, status)| status.is_none()));
        for paths in unknown.chunks(CALLS_AT_ONCE) {
            found.extend(try_join_all(paths.iter().map(|(path, _)| self.status(path))).await?);
        }
        Ok(reached.into_iter().map(|(_, status)| status).chain(found).flatten().collect())
    }

    async fn matching(&self, folder: &FsPath, name: &Sequence) -> Result<Vec<FileStatus>> {
        match self.list(folder).await {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
            entries => {
                Ok(entries?.into_iter().filter(|it| it.path != *folder && name.matches(it.path.name())).collect())
            }
        }
    }
}

#[tokio::test]
async fn a_glob_walks_only_folders() {
    let dir = tempfile::tempdir().unwrap();
    let fs = FileSystem::new(&crate::Config::new()).unwrap();
    let root = fs.resolve_local(dir.path().to_str().unwrap()).unwrap();
    for file in ["a/1", "a/2", "b/1", "c"] {
        fs.write(&root.join(file), b"").await.unwrap();
    }
    for (pattern, expected) in [("*/1", &["a/1", "b/1"][..]), ("{a/2,c,d}", &["a/2", "c"]), ("c/*", &[])] {
        let found: Vec<_> = fs.glob(&root.join(pattern)).await.unwrap().into_iter().map(|it| it.path).collect();
        assert_eq!(found, Vec::from_iter(expected.iter().map(|file| root.join(file))));
    }
}
