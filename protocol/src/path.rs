use std::fmt;

use serde::{Deserialize, Serialize};

/// An absolute HDFS path with no empty, `.` or `..` component and no `:`, which Java's clients could not list.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct DfsPath(String);

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("Invalid path name {0}")]
pub struct InvalidPath(pub String);

impl DfsPath {
    pub fn root() -> Self {
        Self("/".into())
    }

    /// Reads `/a//b/` as `/a/b`.
    pub fn parse(text: impl Into<String>) -> Result<Self, InvalidPath> {
        let text = text.into();
        let has_dots = text.contains("/.") && text.split('/').any(|name| matches!(name, "." | ".."));
        if !text.starts_with('/') || text.contains(':') || has_dots {
            return Err(InvalidPath(text));
        }
        if text.ends_with('/') || text.contains("//") {
            let names: Vec<&str> = text.split('/').filter(|name| !name.is_empty()).collect();
            return Ok(Self(format!("/{}", names.join("/"))));
        }
        Ok(Self(text))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn is_root(&self) -> bool {
        self.0 == "/"
    }

    /// The names from the root down. The root has none.
    pub fn components(&self) -> impl DoubleEndedIterator<Item = &str> + Clone {
        self.0[1..].split_terminator('/')
    }

    pub fn name(&self) -> Option<&str> {
        self.components().next_back()
    }

    pub fn parent(&self) -> Option<Self> {
        let slash = self.0.len() - self.name()?.len() - 1;
        Some(Self(self.0[..slash.max(1)].to_owned()))
    }

    pub fn join(&self, relative: &str) -> Result<Self, InvalidPath> {
        Self::parse(format!("{}/{relative}", self.0))
    }

    /// Whether this is `ancestor` or lies below it.
    pub fn starts_with(&self, ancestor: &Self) -> bool {
        let rest = self.0.strip_prefix(&ancestor.0);
        ancestor.is_root() || rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    }
}

impl TryFrom<String> for DfsPath {
    type Error = InvalidPath;

    fn try_from(text: String) -> Result<Self, InvalidPath> {
        Self::parse(text)
    }
}

impl fmt::Display for DfsPath {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_are_normalized_or_refused() {
        let path = DfsPath::parse("/a//b/").unwrap();
        assert_eq!((path.as_str(), path.name()), ("/a/b", Some("b")));
        assert_eq!(path.parent().and_then(|parent| parent.parent()), Some(DfsPath::root()));
        assert_eq!(DfsPath::parse("//").unwrap().parent(), None);
        assert!(!DfsPath::parse("/ab").unwrap().starts_with(&path.parent().unwrap()));
        for text in ["", "a", "/a/../b", "/a/.", "/12:30.log"] {
            assert_eq!(DfsPath::parse(text), Err(InvalidPath(text.into())));
        }
    }
}
