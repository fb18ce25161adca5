//! What the file browser's pages share. It is an ordinary client, under the name in `user.name` as in WebHDFS, so it
//! may do just what that user may.

use std::io::ErrorKind;
use std::sync::Arc;

use axum::extract::{Path, State};
use axum::http::StatusCode;
use maud::{Markup, html};
use tusk_client::{Error, FileStatus, FileSystem, FsPath};
use tusk_config::keys::DEFAULT_FS;
use tusk_daemon::pages::{Page, Params, Problem, Section, Tone, escape_path, link, notice};
use tusk_daemon::webhdfs::{ANONYMOUS, USER};

use super::{file, folder};
use crate::namespace::Mode;
use crate::service::Core;

pub struct Browser {
    pub core: Arc<Core>,
    pub fs: FileSystem,
    pub path: FsPath,
    pub params: Params,
}

/// What is particular to a file or a folder.
pub struct View {
    pub action: Markup,
    pub content: Markup,
}

pub async fn show(
    State(core): State<Arc<Core>>,
    path: Option<Path<String>>,
    params: Params,
) -> Result<(StatusCode, Page), Problem> {
    let browser = Browser::new(core, path, params).map_err(|error| Section::Files.failed(error))?;
    let (status, view) = match browser.view().await.map_err(refusal) {
        Ok(view) => (StatusCode::OK, view),
        Err((status, text)) => (status, View { action: html! {}, content: notice(Tone::Bad, text) }),
    };
    let content = html! {
        div.row {
            h1.crumbs { (browser.crumbs()) }
            form.row.end { label.muted for="user" { "Browsing as" } input #user name=(USER) value=(browser.fs.user()); }
            (view.action)
        }
        (view.content)
    };
    Ok((status, Page::new(Section::Files, browser.path.path(), content)))
}

pub fn refusal(error: Error) -> (StatusCode, String) {
    let (status, hint) = match error.kind() {
        ErrorKind::NotFound => (StatusCode::NOT_FOUND, ""),
        ErrorKind::InvalidInput => (StatusCode::BAD_REQUEST, ""),
        ErrorKind::PermissionDenied => (StatusCode::FORBIDDEN, "\nhint: browse as another user, above"),
        _ => (StatusCode::FORBIDDEN, ""),
    };
    (status, format!("{error}{hint}"))
}

/// `rwxr-x---+`.
pub fn mode(status: &FileStatus) -> Markup {
    html! { code { (Mode::new(status.mode.into())) @if status.has_acl { "+" } } }
}

impl Browser {
    pub fn new(core: Arc<Core>, path: Option<Path<String>>, params: Params) -> Result<Self, Error> {
        let mut config = core.config.clone();
        config.set(&DEFAULT_FS, format!("hdfs://{}", config.own_authority()?));
        let fs = FileSystem::as_user(&config, params.get(USER).unwrap_or(ANONYMOUS))?;
        let path = fs.resolve("/")?.join(&path.map(|Path(path)| path).unwrap_or_default());
        Ok(Self { core, fs, path, params })
    }

    /// The address of a path's page, without the query.
    pub fn address(path: &FsPath) -> String {
        format!("{}{}", Section::Files.path(), escape_path(path.path().trim_end_matches('/')))
    }

    /// A link that keeps the user.
    pub fn link(&self, path: &FsPath, title: &str) -> Markup {
        let query = self.params.get(USER).map(|user| Params::default().with(USER, user)).unwrap_or_default();
        link(&(Self::address(path) + &query), title)
    }

    async fn view(&self) -> Result<View, Error> {
        match self.fs.status(&self.path).await?.ok_or_else(|| Error::not_found(&self.path))? {
            status if status.is_dir => folder::view(self).await,
            status => file::view(self, &status).await,
        }
    }

    fn crumbs(&self) -> Markup {
        let paths = Vec::from_iter(std::iter::successors(Some(self.path.clone()), FsPath::parent));
        html! {
            @for path in paths.iter().rev() {
                @let name = if path.is_root() { "Files" } else { path.name() };
                @if *path == self.path { (name) } @else { (self.link(path, name)) span { "/" } }
            }
        }
    }
}
