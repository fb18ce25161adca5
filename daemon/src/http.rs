//! Serves HTTP, and keeps out the pages of other sites, whose requests come from an admitted user's own browser.

use std::collections::HashSet;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio_util::sync::CancellationToken;
use tusk_config::{Config, HostPort};

use crate::{Listener, keys};

/// Where a request came from. Handlers take it as `Extension<Peer>`.
#[derive(Clone, Copy, Debug)]
pub struct Peer(pub SocketAddr);

/// Serves `routes` until shutdown.
pub async fn serve_http(listener: Listener, routes: axum::Router, shutdown: CancellationToken) {
    let names = Arc::new(own_names(&listener.config));
    let routes = TowerToHyperService::new(routes.layer(middleware::from_fn_with_state(names, guard)));
    let handle = |stream, peer| {
        let routes = routes.clone();
        let service = service_fn(move |mut request: Request<_>| {
            request.extensions_mut().insert(Peer(peer));
            routes.call(request)
        });
        async move {
            let mut http = hyper::server::conn::http1::Builder::new();
            // The timer turns on hyper's limit on the time that a request's head may take.
            if let Err(error) = http.timer(TokioTimer::new()).serve_connection(TokioIo::new(stream), service).await {
                tracing::debug!(%peer, %error, "an HTTP connection failed");
            }
        }
    };
    listener.serve(shutdown, refusal, handle).await;
}

/// Whether a browser sent the request. A link or an image makes one send a GET, so that must never change anything.
pub fn is_from_browser(headers: &HeaderMap) -> bool {
    let agent = headers.get(header::USER_AGENT).map(HeaderValue::as_bytes).unwrap_or_default();
    agent.starts_with(b"Mozilla/")
        || ["sec-fetch-mode", "origin", "referer"].iter().any(|name| headers.contains_key(*name))
}

/// The name or address by which the client reached this machine.
pub fn used_host(headers: &HeaderMap) -> Option<String> {
    let authority: Authority = headers.get(header::HOST)?.to_str().ok()?.parse().ok()?;
    Some(authority.host().trim_matches(['[', ']']).into())
}

fn refusal(reason: &str) -> Vec<u8> {
    format!("HTTP/1.1 403 Forbidden\r\nContent-Type: text/plain\r\nConnection: close\r\n\r\n{reason}\n").into_bytes()
}

/// The machine's name, and every host that the configuration mentions.
fn own_names(config: &Config) -> HashSet<String> {
    let machine = nix::unistd::gethostname().unwrap_or_default().to_string_lossy().into_owned();
    let configured = config.iter().filter_map(|(key, value)| match value.trim() {
        host if key.ends_with(".hostname") => Some(host.to_owned()),
        address => Some(address.trim_start_matches("hdfs://").trim_end_matches('/').parse::<HostPort>().ok()?.host),
    });
    let listed = config.get_opt(&keys::HTTP_HOSTS).ok().flatten().unwrap_or_default();
    configured.chain(listed).chain([machine, "localhost".into()]).map(|name| name.to_ascii_lowercase()).collect()
}

async fn guard(State(names): State<Arc<HashSet<String>>>, request: Request, next: Next) -> Response {
    if let Err(reason) = check(&names, request.headers()) {
        return (StatusCode::FORBIDDEN, reason).into_response();
    }
    let mut response = next.run(request).await;
    response.headers_mut().insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    response
}

fn check(names: &HashSet<String>, headers: &HeaderMap) -> Result<(), String> {
    let text = |name| headers.get(name).map(|value| value.to_str().unwrap_or_default());
    // Another site can point a name of its own at this address; it cannot make a browser send an address or our name.
    let is_ours = |host: String| host.parse::<IpAddr>().is_ok() || names.contains(&host.to_ascii_lowercase());
    if text("host").is_some() && !used_host(headers).is_some_and(is_ours) {
        return Err(format!("This server does not know itself by that host name. Add it to {}.\n", keys::HTTP_HOSTS));
    }
    let is_other_origin = text("origin").is_some_and(|origin| origin.strip_prefix("http://") != text("host"));
    let is_embedded = matches!(text("sec-fetch-site"), Some("cross-site" | "same-site"))
        && text("sec-fetch-dest") != Some("document");
    if is_other_origin || is_embedded {
        return Err("Pages of other sites may not call this server.\n".into());
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn other_sites_are_refused() {
        let names = own_names(&Config::from_iter([("fs.defaultFS", "hdfs://Master:8020")]));
        let allows = |headers: &[(&'static str, &'static str)]| {
            check(
                &names,
                &headers.iter().map(|&(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect(),
            )
            .is_ok()
        };
        assert!(allows(&[("host", "master:9870"), ("origin", "http://master:9870")]));
        assert!(allows(&[("host", "[::1]:9870"), ("sec-fetch-site", "cross-site"), ("sec-fetch-dest", "document")]));
        assert!(!allows(&[("host", "rebound.example:9870")]));
        assert!(!allows(&[("host", "localhost:9870"), ("origin", "http://localhost:3000")]));
        assert!(!allows(&[("host", "localhost:9870"), ("sec-fetch-site", "cross-site"), ("sec-fetch-dest", "image")]));
    }
}
