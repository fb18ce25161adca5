//! Unpacks archives. An entry that would land outside its folder fails the whole archive.

use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;

use flate2::read::MultiGzDecoder;
use regex_lite::Regex;
use tusk_protocol::net::at;
use tusk_protocol::yarn::ResourceKind;

/// Replaces an archive with a folder of the same name. What its name does not mark as an archive stays as it is.
pub fn unpack_in_place(path: &Path, kind: &ResourceKind) -> io::Result<()> {
    let Some(name) = path.file_name().filter(|_| path.is_file()) else { return Ok(()) };
    let has_suffix =
        |suffixes: &[&str]| suffixes.iter().any(|end| name.to_string_lossy().to_lowercase().ends_with(end));
    // The archive is read through its descriptor, after its name has gone to the folder.
    let take = || {
        let file = File::open(path)?;
        fs::remove_file(path)?;
        create_folder(path).map(|()| file)
    };
    match kind {
        ResourceKind::File => Ok(()),
        ResourceKind::Pattern(pattern) if has_suffix(&[".jar"]) => {
            let pattern = Regex::new(&format!("^(?:{pattern})$")).map_err(io::Error::other)?;
            let mut jar = take()?;
            io::copy(&mut jar, &mut File::create(path.join(name))?)?;
            unzip(jar, path, |entry| pattern.is_match(entry))
        }
        _ if has_suffix(&[".jar", ".zip"]) => unzip(take()?, path, |_| true),
        _ if has_suffix(&[".tar.gz", ".tgz"]) => untar(MultiGzDecoder::new(take()?), path),
        _ if has_suffix(&[".tar"]) => untar(BufReader::new(take()?), path),
        _ => Ok(()),
    }
}

/// As in Hadoop, a link in a zip file becomes a plain file.
fn unzip(file: File, target: &Path, is_wanted: impl Fn(&str) -> bool) -> io::Result<()> {
    let mut archive = zip::ZipArchive::new(BufReader::new(file))?;
    for index in 0..archive.len() {
        let mut entry = archive.by_index(index)?;
        let name = entry.name()?.into_owned();
        if !is_wanted(&name) {
            continue;
        }
        let path = target.join(entry.enclosed_name().ok_or_else(|| escapes(name.as_ref()))?);
        if entry.is_dir() {
            create_folder(&path)?;
        } else {
            create_folder(&path.with_file_name(""))?;
            io::copy(&mut entry, &mut File::create(&path).map_err(at(&path))?)?;
        }
    }
    Ok(())
}

/// Links may point anywhere, as a Python environment's do, but `unpack_in` never writes through one.
fn untar(input: impl Read, target: &Path) -> io::Result<()> {
    let unpack =
        |mut entry: tar::Entry<_>| if entry.unpack_in(target)? { Ok(()) } else { Err(escapes(&entry.path()?)) };
    let mut archive = tar::Archive::new(input);
    // Folders get their modes last, the deepest first, since a read-only one takes no more entries.
    let mut folders = Vec::new();
    for entry in archive.entries()? {
        match entry? {
            entry if entry.header().entry_type().is_dir() => folders.push(entry),
            entry => unpack(entry)?,
        }
    }
    folders.into_iter().rev().try_for_each(unpack)
}

fn create_folder(path: &Path) -> io::Result<()> {
    fs::DirBuilder::new().recursive(true).mode(0o700).create(path).map_err(at(path))
}

fn escapes(entry: &Path) -> io::Error {
    io::Error::other(format!("its entry {entry:?} lies outside the archive's folder"))
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use tar::{EntryType, Header};
    use tempfile::TempDir;

    use super::*;

    fn zip(names: &[&str]) -> Vec<u8> {
        let mut writer = zip::ZipWriter::new(io::Cursor::new(Vec::new()));
        for name in names {
            writer.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
            writer.write_all(b"content").unwrap();
        }
        writer.finish().unwrap().into_inner()
    }

    /// An entry is a file's name, or a link's with ` -> ` and its target.
    fn tar(entries: &[&str]) -> Vec<u8> {
        let mut builder = tar::Builder::new(Vec::new());
        for entry in entries {
            let (mut header, (name, link)) = (Header::new_old(), entry.split_once(" -> ").unwrap_or((entry, "")));
            header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
            header.as_old_mut().linkname[..link.len()].copy_from_slice(link.as_bytes());
            header.set_entry_type(if link.is_empty() { EntryType::Regular } else { EntryType::Symlink });
            header.set_mode(0o644);
            header.set_size(0);
            header.set_cksum();
            builder.append(&header, io::empty()).unwrap();
        }
        builder.into_inner().unwrap()
    }

    fn unpack(name: &str, content: &[u8], kind: ResourceKind) -> (TempDir, io::Result<()>) {
        let dir = tempfile::tempdir().unwrap();
        fs::write(dir.path().join(name), content).unwrap();
        let outcome = unpack_in_place(&dir.path().join(name), &kind);
        (dir, outcome)
    }

    #[test]
    fn each_kind_of_archive_becomes_a_folder() {
        let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        gzip.write_all(&tar(&["a/b"])).unwrap();
        for (name, content) in [("x.ZIP", zip(&["a/b"])), ("x.tar", tar(&["a/b"])), ("x.tgz", gzip.finish().unwrap())] {
            let (dir, outcome) = unpack(name, &content, ResourceKind::Archive);
            outcome.unwrap();
            assert!(dir.path().join(name).join("a/b").is_file(), "{name}");
        }
        assert!(unpack("x.txt", b"text", ResourceKind::Archive).0.path().join("x.txt").is_file());
        assert!(unpack("x.zip", b"text", ResourceKind::Archive).1.is_err());
    }

    #[test]
    fn a_pattern_keeps_the_jar_beside_the_entries_that_match() {
        let jar = zip(&["lib/a.jar", "Main.class", "other/lib/b.jar"]);
        let (dir, outcome) = unpack("job.jar", &jar, ResourceKind::Pattern("(?:classes/|lib/).*".into()));
        outcome.unwrap();
        let folder = dir.path().join("job.jar");
        assert_eq!(fs::read(folder.join("job.jar")).unwrap(), jar);
        assert_eq!(["lib/a.jar", "Main.class", "other"].map(|name| folder.join(name).exists()), [true, false, false]);
    }

    #[test]
    fn no_entry_lands_outside_its_folder() {
        for (name, content) in
            [("x.zip", zip(&["../out"])), ("x.tar", tar(&["../out"])), ("x.tar", tar(&["up -> ..", "up/out"]))]
        {
            let (dir, outcome) = unpack(name, &content, ResourceKind::Archive);
            assert!(outcome.is_err() && !dir.path().join("out").exists(), "{name}");
        }
    }
}
