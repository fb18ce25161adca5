//! A folder with a few names in it. A file is known by its length, so clients write random ones.

/// Few, so that clients collide.
pub const NAMES: usize = 4;

/// A call with its answer. A writer is any number that is used once.
#[derive(Clone, Copy, Debug)]
pub enum Call {
    Create {
        name: usize,
        writer: u64,
        is_done: bool,
    },
    Append {
        name: usize,
        writer: u64,
        answer: Appending,
    },
    /// A failure says nothing: the file may be gone, or a repeat of the call may have found another writer.
    Close {
        writer: u64,
        len: u64,
        is_done: bool,
    },
    /// Never over another file.
    Rename {
        from: usize,
        to: usize,
        is_done: bool,
    },
    Delete {
        name: usize,
        is_done: bool,
    },
    Stat {
        name: usize,
        len: Option<u64>,
    },
}

#[derive(Clone, Copy, Debug)]
pub enum Appending {
    At(u64),
    Busy,
    Missing,
}

pub type Files = [Option<File>; NAMES];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct File {
    /// When it was last closed.
    len: u64,
    writer: Option<u64>,
}

impl Call {
    /// How the files may stand after this call. There is no way if it could not have had its answer.
    pub(crate) fn outcomes(self, files: Files) -> impl Iterator<Item = Files> {
        let with = |mut files: Files, name: usize, file| {
            files[name] = file;
            files
        };
        let same_if = |holds: bool| holds.then_some(files);
        let opened = |name: usize, writer| {
            let file = files[name].filter(|file| file.writer.is_none())?;
            Some(with(files, name, Some(File { writer: Some(writer), ..file })))
        };
        let closed = |writer, len| {
            let name = files.iter().position(|file| file.is_some_and(|file| file.writer == Some(writer)))?;
            Some(with(files, name, Some(File { len, writer: None })))
        };
        let outcome = match self {
            Self::Create { name, writer, is_done: true } => {
                files[name].is_none().then(|| with(files, name, Some(File { len: 0, writer: Some(writer) })))
            }
            Self::Create { name, .. } => same_if(files[name].is_some()),
            Self::Append { name, writer, answer: Appending::At(len) } => {
                opened(name, writer).filter(|_| files[name].is_some_and(|file| file.len == len))
            }
            Self::Append { name, answer: Appending::Busy, .. } => {
                same_if(files[name].is_some_and(|file| file.writer.is_some()))
            }
            // It is also the answer when the file is opened, and then deleted before the answer is made.
            Self::Append { name, writer, answer: Appending::Missing } => {
                same_if(files[name].is_none()).or_else(|| opened(name, writer))
            }
            Self::Close { writer, len, .. } => closed(writer, len),
            Self::Rename { from, to, is_done } => match files[from].is_some() && files[to].is_none() {
                true => is_done.then(|| with(with(files, to, files[from]), from, None)),
                false => same_if(!is_done),
            },
            Self::Delete { name, is_done } => (files[name].is_some() == is_done).then(|| with(files, name, None)),
            Self::Stat { name, len } => same_if(match (files[name], len) {
                (Some(file), Some(len)) => len == file.len || file.writer.is_some() && len > file.len,
                (file, len) => file.is_none() && len.is_none(),
            }),
        };
        outcome.into_iter().chain(same_if(matches!(self, Self::Close { is_done: false, .. })))
    }
}
