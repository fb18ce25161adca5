//! `tusk application`.

use anyhow::{Result, bail};
use tusk_protocol::proto::yarn::{
    ApplicationReportProto, GetApplicationReportRequestProto, GetApplicationsRequestProto,
    MoveApplicationAcrossQueuesRequestProto, YarnApplicationStateProto as State,
};
use tusk_protocol::yarn::{ApplicationId, ApplicationState, required};

use super::{call, cluster, fields, items, no_command, row, states};
use crate::admin::Admin;
use crate::jobs::parse_id;
use crate::options::{Args, MANY, UsageError, takes};

pub const USAGE: &str = "\
Usage: tusk application [generic options] <command>
  -list                                list the unfinished applications
    [-appStates <states>]              or those in these states: ALL, ACCEPTED, RUNNING, FINISHED, FAILED, KILLED
    [-appTypes <types>] [-appTags <tags>]
  -status <id>                         show one
  -kill <id> ...                       stop these
  -changeQueue <queue> -appId <id>     move one to another queue; so does -movetoqueue <id> -queue <queue>";

const WIDTHS: [usize; 9] = [30, 20, 20, 10, 10, 18, 18, 15, 35];

pub fn run(admin: &Admin, words: Vec<String>) -> Result<String> {
    let valued = &["status", "movetoqueue", "changeQueue", "queue", "appId", "appStates", "appTypes", "appTags"];
    let args = takes(&["list", "kill"], 0..=MANY).and_valued(valued).parse_mixed(words)?;
    let value = |flag| args.value(flag).ok_or_else(|| UsageError(format!("this command needs -{flag}")));
    match (&args.among(&["list", "status", "kill", "movetoqueue", "changeQueue"])[..], &args.operands[..]) {
        (["list"], []) => list(admin, &args),
        (["status"], []) => status(&report(admin, parse_id(value("status")?)?)?),
        (["kill"], ids @ [_, ..]) => ids.iter().map(|id| kill(admin, parse_id(id)?)).collect(),
        (["movetoqueue"], []) => move_to(admin, parse_id(value("movetoqueue")?)?, value("queue")?),
        (["changeQueue"], []) => move_to(admin, parse_id(value("appId")?)?, value("changeQueue")?),
        _ => bail!(no_command()),
    }
}

fn list(admin: &Admin, args: &Args) -> Result<String> {
    let mut wanted = match args.value("appStates") {
        Some(all) if all.eq_ignore_ascii_case("ALL") => {
            (1..).map_while(|number| State::try_from(number).ok()).collect()
        }
        None => vec![State::Submitted, State::Accepted, State::Running],
        named => states(named, "", State::from_str_name)?,
    };
    wanted.sort();
    let request = GetApplicationsRequestProto {
        application_types: items(args.value("appTypes").map(str::to_uppercase).as_deref()),
        application_tags: items(args.value("appTags")),
        application_states: wanted.iter().map(|state| (*state).into()).collect(),
        ..GetApplicationsRequestProto::default()
    };
    let (types, tags) = (request.application_types.join(", "), request.application_tags.join(", "));
    let (reports, wanted) =
        (call(admin, request)?.applications, Vec::from_iter(wanted.iter().map(State::as_str_name)).join(", "));
    let filters = format!("application-types: [{types}], states: [{wanted}] and tags: [{tags}]");
    let mut page = format!("Total number of applications ({filters}):{}\n", reports.len());
    page += &row(
        WIDTHS,
        [
            "Application-Id",
            "Application-Name",
            "Application-Type",
            "User",
            "Queue",
            "State",
            "Final-State",
            "Progress",
            "Tracking-URL",
        ],
    );
    for it in &reports {
        let [id, state, final_state, progress] = summary(it)?;
        page += &row(
            WIDTHS,
            [
                &id,
                it.name(),
                it.application_type(),
                it.user(),
                it.queue(),
                &state,
                &final_state,
                &progress,
                it.original_tracking_url(),
            ],
        );
    }
    Ok(page)
}

fn status(report: &ApplicationReportProto) -> Result<String> {
    let ([id, state, final_state, progress], usage) =
        (summary(report)?, report.app_resource_usage.clone().unwrap_or_default());
    let seconds = |mb: i64, cores: i64| format!("{mb} MB-seconds, {cores} vcore-seconds");
    let gathering = report.log_aggregation_status.map(|_| report.log_aggregation_status().as_str_name());
    let lines = fields(&[
        ("Application-Id", &id),
        ("Application-Name", &report.name()),
        ("Application-Type", &report.application_type()),
        ("User", &report.user()),
        ("Queue", &report.queue()),
        ("Application Priority", &report.priority.unwrap_or_default().priority()),
        ("Start-Time", &report.start_time()),
        ("Finish-Time", &report.finish_time()),
        ("Progress", &progress),
        ("State", &state),
        ("Final-State", &final_state),
        ("Tracking-URL", &report.original_tracking_url()),
        ("RPC Port", &report.rpc_port()),
        ("AM Host", &report.host()),
        ("Aggregate Resource Allocation", &seconds(usage.memory_seconds(), usage.vcore_seconds())),
        ("Aggregate Resource Preempted", &seconds(usage.preempted_memory_seconds(), usage.preempted_vcore_seconds())),
        ("Log Aggregation Status", &gathering.map_or("N/A", |name| name.trim_start_matches("LOG_"))),
        ("Diagnostics", &report.diagnostics()),
        ("Unmanaged Application", &report.unmanaged_application()),
    ]);
    Ok(format!("Application Report : \n{lines}\n"))
}

fn kill(admin: &Admin, id: ApplicationId) -> Result<String> {
    unless_over(admin, id, || {
        admin.fs.block_on(cluster(admin)?.kill(id, ""))?;
        Ok(format!("Killing application {id}\n"))
    })
}

fn move_to(admin: &Admin, id: ApplicationId, queue: &str) -> Result<String> {
    unless_over(admin, id, || {
        call(admin, MoveApplicationAcrossQueuesRequestProto { application_id: id.into(), target_queue: queue.into() })?;
        Ok(format!("Moving application {id} to queue {queue}\nSuccessfully completed move.\n"))
    })
}

fn unless_over(admin: &Admin, id: ApplicationId, act: impl FnOnce() -> Result<String>) -> Result<String> {
    let is_over = ApplicationState::from(report(admin, id)?.yarn_application_state()).is_over();
    if is_over { Ok(format!("Application {id} has already finished \n")) } else { act() }
}

fn report(admin: &Admin, id: ApplicationId) -> Result<ApplicationReportProto> {
    let request = GetApplicationReportRequestProto { application_id: Some(id.into()) };
    Ok(call(admin, request)?.application_report.unwrap_or_default())
}

/// Its id, state, final state and progress.
fn summary(report: &ApplicationReportProto) -> Result<[String; 4]> {
    let id: ApplicationId = required(report.application_id, "application id")?;
    let final_state = report.final_application_status().as_str_name().trim_start_matches("APP_");
    let progress = format!("{}%", (f64::from(report.progress()) * 1e4).round() / 100.0);
    Ok([id.to_string(), report.yarn_application_state().as_str_name().into(), final_state.into(), progress])
}
