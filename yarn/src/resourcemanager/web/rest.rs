//! The paths of Hadoop's ResourceManager REST API.

use std::sync::Arc;

use axum::extract::{Path, Query, State};
use axum::routing::get;
use serde_json::{Value, json};
use tusk_daemon::webhdfs::ANONYMOUS;
use tusk_protocol::proto::yarn::{
    FinalApplicationStatusProto, GetApplicationsRequestProto, NodeStateProto, YarnApplicationStateProto,
};

use super::{json, queues};
use crate::resourcemanager::Shared;
use crate::resourcemanager::overview::ApplicationView;
use crate::resourcemanager::service::{kill_as, select};
use crate::rest::{self, Answer, Json, Parameters, Refusal};

type Cluster = State<Arc<Shared>>;

pub fn routes() -> axum::Router<Arc<Shared>> {
    let paths = [
        ("", get(info)),
        ("/info", get(info)),
        (
            "/metrics",
            get(async |State(shared): Cluster| Json(json!({"clusterMetrics": json::metrics(&shared.cluster())}))),
        ),
        ("/scheduler", get(async |State(shared): Cluster| Json(queues::scheduler(&shared.cluster())))),
        ("/apps", get(applications)),
        ("/apps/{id}", get(application)),
        ("/apps/{id}/appattempts", get(attempts)),
        ("/apps/{id}/queue", get(queue)),
        ("/apps/{id}/state", get(state).put(kill)),
        ("/nodes", get(nodes)),
        ("/nodes/{id}", get(node)),
    ];
    paths.into_iter().fold(axum::Router::new(), |router, (path, handler)| {
        let (path, handler) = (format!("/ws/v1/cluster{path}"), handler.options(crate::no_login));
        router.route(&format!("{path}/"), handler.clone()).route(&path, handler)
    })
}

async fn info(State(shared): Cluster) -> Json {
    Json(json!({"clusterInfo": json::info(shared.cluster().started_ms)}))
}

async fn applications(State(shared): Cluster, Query(query): Query<Parameters>) -> Answer {
    let (started, finished) = (rest::range(&query, "startedTime")?, rest::range(&query, "finishedTime")?);
    let time = |ms: &u64| i64::try_from(*ms).ok();
    let states = [
        choices(&query, "states", "", YarnApplicationStateProto::from_str_name)?,
        choices(&query, "state", "", YarnApplicationStateProto::from_str_name)?,
    ];
    let request = GetApplicationsRequestProto {
        application_states: states.concat().into_iter().map(Into::into).collect(),
        application_types: list(&query, "applicationTypes"),
        application_tags: list(&query, "applicationTags"),
        users: list(&query, "user"),
        queues: list(&query, "queue"),
        name: rest::text(&query, "name").map(Into::into),
        start_begin: time(started.start()),
        start_end: time(started.end()),
        finish_begin: time(finished.start()),
        finish_end: time(finished.end()),
        ..GetApplicationsRequestProto::default()
    };
    let statuses = choices(&query, "finalStatus", "APP_", FinalApplicationStatusProto::from_str_name)?;
    let is_wanted = |it: &ApplicationView| statuses.is_empty() || statuses.contains(&it.report.final_status.into());
    let found = select(&shared, &request).filter(is_wanted).take(rest::limit(&query)?);
    Ok(wrap("apps", "app", found.map(|it| json::application(&it)).collect()))
}

async fn application(State(shared): Cluster, Path(id): Path<String>) -> Answer {
    Ok(Json(json!({"app": json::application(&find(&shared, &id)?)})))
}

async fn attempts(State(shared): Cluster, Path(id): Path<String>) -> Answer {
    Ok(wrap("appAttempts", "appAttempt", json::attempts(&find(&shared, &id)?)))
}

async fn queue(State(shared): Cluster, Path(id): Path<String>) -> Answer {
    Ok(Json(json!({"queue": find(&shared, &id)?.report.queue})))
}

async fn state(State(shared): Cluster, Path(id): Path<String>) -> Answer {
    Ok(Json(json!({"state": json::state(&find(&shared, &id)?)})))
}

async fn kill(State(shared): Cluster, Path(id): Path<String>, Query(query): Query<Parameters>, body: String) -> Answer {
    let wish: Value = serde_json::from_str(&body).unwrap_or_default();
    if wish["state"] != "KILLED" {
        return Err(Refusal::BadRequest(r#"the body must be {"state": "KILLED"}"#.into()));
    }
    let (user, reason) = (rest::text(&query, "user.name").unwrap_or(ANONYMOUS), wish["diagnostics"].as_str());
    let killed = kill_as(&shared, user, find(&shared, &id)?.report.id, reason.unwrap_or_default()).await;
    killed.map_err(|refusal| Refusal::Forbidden(refusal.to_string()))?;
    state(State(shared), Path(id)).await
}

async fn nodes(State(shared): Cluster, Query(query): Query<Parameters>) -> Answer {
    let states = choices(&query, "states", "NS_", NodeStateProto::from_str_name)?;
    let found = shared.nodes().into_iter().filter(|node| states.is_empty() || states.contains(&node.report.state()));
    Ok(wrap("nodes", "node", found.map(|node| json::node(&node)).collect()))
}

async fn node(State(shared): Cluster, Path(id): Path<String>) -> Answer {
    let node = shared.nodes().into_iter().find(|node| node.report.id.to_string() == id);
    Ok(Json(
        json!({"node": json::node(&node.ok_or_else(|| Refusal::NotFound(format!("nodeId, {id}, is not found")))?)}),
    ))
}

fn find(shared: &Shared, id: &str) -> Result<ApplicationView, Refusal> {
    let parsed = id.parse().map_err(|_| Refusal::BadRequest(format!("Invalid ApplicationId: {id}")))?;
    shared.application(parsed).ok_or_else(|| Refusal::NotFound(format!("app with id: {id} not found")))
}

/// Hadoop leaves an empty list out.
fn wrap(outer: &str, inner: &str, items: Vec<Value>) -> Json {
    Json(if items.is_empty() { json!({outer: {}}) } else { json!({outer: {inner: items}}) })
}

fn list(query: &Parameters, name: &str) -> Vec<String> {
    let items = rest::text(query, name).unwrap_or_default().split(',').map(str::trim);
    items.filter(|item| !item.is_empty()).map(Into::into).collect()
}

/// A list of an enum's values, whose names on the wire start with `prefix`.
fn choices<T>(query: &Parameters, name: &str, prefix: &str, parse: fn(&str) -> Option<T>) -> Result<Vec<T>, Refusal> {
    let choice = |item: String| {
        parse(&format!("{prefix}{}", item.to_uppercase()))
            .ok_or_else(|| Refusal::BadRequest(format!("Invalid {name}: {item}")))
    };
    list(query, name).into_iter().map(choice).collect()
}
