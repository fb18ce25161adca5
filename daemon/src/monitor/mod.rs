//! `/metrics`, `/jmx`, `/health` and `/ready`. A server keeps no gauges: its figures are read when they are asked for.

mod jmx;
mod prometheus;
mod report;
mod rpc;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use axum::Router;
use axum::extract::{Query, Request, State};
use axum::http::{StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use tusk_protocol::Latency;
use tusk_protocol::rpc::Service;

pub use self::report::Report;
use crate::{Listener, now_millis};

/// A server, as monitors see it.
pub trait Monitored: Send + Sync + 'static {
    /// Hadoop's name for it, such as `NameNode`.
    const SERVICE: &str;

    fn report(&self, report: &mut Report);

    /// Why it cannot do its work just now, if it cannot.
    fn hindrance(&self) -> impl Future<Output = Option<String>> + Send {
        async { None }
    }
}

pub struct Monitor<S> {
    server: Arc<S>,
    /// By port.
    services: Vec<(u16, Service)>,
    requests: Latency,
    started_ms: u64,
}

impl<S: Monitored> Monitor<S> {
    pub fn new(server: Arc<S>) -> Self {
        Self { server, services: Vec::new(), requests: Latency::default(), started_ms: now_millis() }
    }

    /// Reports on the calls of one port too.
    pub fn with_calls(mut self, listener: &Listener, service: &Service) -> Self {
        self.services.push((listener.address().port, service.clone()));
        self
    }

    /// Adds its paths to a server's own, which it times.
    pub fn beside(self, routes: Router) -> Router {
        let monitor = Arc::new(self);
        let own = Router::new()
            .route("/metrics", get(metrics))
            .route("/jmx", get(jmx))
            .route("/health", get(async || "ok\n"))
            .route("/ready", get(ready));
        routes.layer(middleware::from_fn_with_state(monitor.clone(), time)).merge(own.with_state(monitor))
    }

    fn report(&self) -> Report {
        let mut report = Report::default();
        report.gauge("start_time_seconds", self.started_ms / 1000, "When the server started");
        if let Some(bytes @ 1..) = tusk_protocol::process::memory_bytes("self", "status", "VmRSS") {
            report.gauge("resident_bytes", bytes, "The memory of the process, which other servers may share");
        }
        report.latency("http_seconds", &self.requests, "From a web request until its answer begins");
        self.services.iter().for_each(|(port, service)| rpc::report(&mut report, *port, service));
        self.server.report(&mut report);
        report
    }
}

type Shared<S> = State<Arc<Monitor<S>>>;

async fn time<S: Monitored>(State(monitor): Shared<S>, request: Request, next: Next) -> Response {
    let (start, response) = (Instant::now(), next.run(request).await);
    monitor.requests.record_since(start);
    response
}

async fn metrics<S: Monitored>(State(monitor): Shared<S>) -> Response {
    let text = prometheus::encode(monitor.report(), &S::SERVICE.to_lowercase());
    ([(header::CONTENT_TYPE, prometheus::CONTENT_TYPE)], text).into_response()
}

async fn jmx<S: Monitored>(State(monitor): Shared<S>, Query(query): Query<HashMap<String, String>>) -> Response {
    match jmx::answer(&monitor.report(), S::SERVICE, &query) {
        Ok(beans) => {
            ([(header::CONTENT_TYPE, "application/json; charset=utf-8")], format!("{beans:#}\n")).into_response()
        }
        Err(refusal) => refusal.into_response(),
    }
}

async fn ready<S: Monitored>(State(monitor): Shared<S>) -> (StatusCode, String) {
    match monitor.server.hindrance().await {
        None => (StatusCode::OK, "ready\n".into()),
        Some(reason) => (StatusCode::SERVICE_UNAVAILABLE, reason + "\n"),
    }
}
