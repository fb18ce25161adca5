//! Three servers look like one site: each sends a browser on to the one that draws the page that it asks for.

use axum::Router;
use axum::extract::{Request, State};
use axum::http::header;
use axum::response::Redirect;
use axum::routing::get;
use tusk_config::{Config, ConfigError, HostPort, keys};
use tusk_protocol::net;

use super::Problem;
use crate::used_host;

const ASSETS: [(&str, &str, &str); 3] = [
    ("/assets/style.css", "text/css; charset=utf-8", include_str!("assets/style.css")),
    ("/assets/script.js", "text/javascript; charset=utf-8", include_str!("assets/script.js")),
    ("/assets/icon.svg", "image/svg+xml", include_str!("assets/icon.svg")),
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Section {
    Cluster,
    Files,
    Applications,
    Queues,
    Jobs,
}

/// A server that draws pages.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Owner {
    NameNode,
    ResourceManager,
    HistoryServer,
}

impl Section {
    pub(super) const ALL: [Self; 5] = [Self::Cluster, Self::Files, Self::Applications, Self::Queues, Self::Jobs];

    /// Those of YARN and of jobs are Hadoop's, since its clients print them.
    pub fn path(self) -> &'static str {
        match self {
            Self::Cluster => "/overview",
            Self::Files => "/files",
            Self::Applications => "/cluster",
            Self::Queues => "/cluster/scheduler",
            Self::Jobs => "/jobhistory",
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Cluster => "Cluster",
            Self::Files => "Files",
            Self::Applications => "Applications",
            Self::Queues => "Queues",
            Self::Jobs => "Jobs",
        }
    }

    fn owner(self) -> Owner {
        match self {
            Self::Cluster | Self::Files => Owner::NameNode,
            Self::Applications | Self::Queues => Owner::ResourceManager,
            Self::Jobs => Owner::HistoryServer,
        }
    }
}

impl Owner {
    /// Never empty.
    pub fn addresses(self, config: &Config) -> Result<Vec<HostPort>, ConfigError> {
        match self {
            Self::NameNode => config.namenode_addresses()?.iter().map(|it| config.namenode_http_address(it)).collect(),
            Self::ResourceManager => Ok(vec![config.get(&keys::RESOURCE_MANAGER_WEB_ADDRESS)?]),
            Self::HistoryServer => Ok(vec![config.get(&keys::HISTORY_ADDRESS)?]),
        }
    }
}

/// All that a server needs besides its own pages: the assets, `/`, and the other servers' paths.
pub fn routes(own: Owner, config: &Config) -> Router {
    let (ours, theirs): (Vec<_>, Vec<_>) = Section::ALL.into_iter().partition(|section| section.owner() == own);
    let home = ours[0].path();
    let mut router = Router::new().route("/", get(move || async move { Redirect::temporary(home) }));
    for (path, kind, content) in ASSETS {
        router = router.route(path, get(move || async move { ([(header::CONTENT_TYPE, kind)], content) }));
    }
    for section in theirs {
        let forward = get(forward).with_state((section, config.clone()));
        router = router.route(section.path(), forward.clone()).route(&format!("{}/{{*rest}}", section.path()), forward);
    }
    router
}

async fn forward(State((section, config)): State<(Section, Config)>, request: Request) -> Result<Redirect, Problem> {
    let (head, _) = request.into_parts();
    let mut address = choose(section.owner().addresses(&config).map_err(|error| section.failed(error))?).await;
    if address.host == "0.0.0.0" {
        address.host = used_host(&head.headers).unwrap_or(address.host);
    }
    let target = head.uri.path_and_query().map_or("/", |target| target.as_str());
    Ok(Redirect::temporary(&format!("http://{address}{target}")))
}

/// Of several, the one that is quickest to take a connection.
async fn choose(mut addresses: Vec<HostPort>) -> HostPort {
    if addresses.len() > 1 {
        let tries = addresses.iter().map(|it| Box::pin(async move { net::connect(it, None).await.map(|_| it) }));
        if let Ok((address, _)) = futures_util::future::select_ok(tries).await {
            return address.clone();
        }
    }
    addresses.swap_remove(0)
}
