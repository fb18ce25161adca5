//! `tusk queue`.

use anyhow::{Result, bail};
use tusk_protocol::proto::yarn::{GetQueueInfoRequestProto, QueueInfoProto};

use super::{call, fields, no_command};
use crate::admin::Admin;
use crate::options::takes;

pub const USAGE: &str = "\
Usage: tusk queue [generic options] <command>
  -list <queue> | all   list the queues in this one, or all; capacities are parts of the parent's
  -status <queue>       show one";

const HEADINGS: [&str; 8] = [
    "Queue Name",
    "Queue Path",
    "State",
    "Capacity",
    "Current Capacity",
    "Maximum Capacity",
    "Weight",
    "Maximum Parallel Apps",
];

pub fn run(admin: &Admin, words: Vec<String>) -> Result<String> {
    let args = takes(&[], 0..=0).and_valued(&["list", "status"]).parse(words)?;
    let info = |name: &str, recursive| {
        let (queue_name, recursive) = (Some(name.into()), Some(recursive));
        let request = GetQueueInfoRequestProto {
            queue_name,
            include_child_queues: Some(true),
            recursive,
            include_applications: None,
        };
        call(admin, request).map(|reply| reply.queue_info.unwrap_or_default())
    };
    match (args.value("list"), args.value("status")) {
        (Some(all), None) if all.eq_ignore_ascii_case("all") => Ok(table(&rows_below(&info("root", true)?))),
        (Some(parent), None) => Ok(table(&rows_below(&info(parent, false)?))),
        (None, Some(name)) => Ok(status(&info(name, false)?)),
        _ => bail!(no_command()),
    }
}

fn status(queue: &QueueInfoProto) -> String {
    let [name, path, state, capacity, current, maximum, weight, max_running] = cells(queue);
    let preemption = if queue.preemption_disabled() { "disabled" } else { "enabled" };
    let size = |mb: i64, cores: i32| format!("<memory : {mb}, vCores:{cores}>");
    let details = match queue.scheduler_type() {
        "FairScheduler" => fields(&[
            ("Weight", &format!("{:.2}", queue.weight())),
            ("State", &state),
            ("MinResource", &size(queue.min_resource_memory(), queue.min_resource_v_core())),
            ("MaxResource", &size(queue.max_resource_memory(), queue.max_resource_v_core())),
            ("SteadyFairShare", &size(queue.steady_fair_share_memory(), queue.steady_fair_share_v_core())),
            ("Queue Preemption", &preemption),
        ]),
        _ => {
            format!("Queue Path : {path}\n")
                + &fields(&[
                    ("State", &state),
                    ("Capacity", &capacity),
                    ("Current Capacity", &current),
                    ("Maximum Capacity", &maximum),
                    ("Weight", &weight),
                    ("Maximum Parallel Apps", &max_running),
                    ("Preemption", &preemption),
                ])
        }
    };
    format!("Queue Information : \nScheduler Name : {}\nQueue Name : {name}\n{details}", queue.scheduler_type())
}

fn rows_below(parent: &QueueInfoProto) -> Vec<[String; 8]> {
    parent.child_queues.iter().flat_map(|queue| [cells(queue)].into_iter().chain(rows_below(queue))).collect()
}

fn cells(queue: &QueueInfoProto) -> [String; 8] {
    // Hadoop writes no zero before the point.
    let decimal = |number: f32| format!("{number:.2}").trim_start_matches('0').to_owned();
    let percent = |part: f32| decimal(100.0 * part) + "%";
    [
        queue.queue_name().into(),
        queue.queue_path().into(),
        queue.state().as_str_name().trim_start_matches("Q_").into(),
        percent(queue.capacity()),
        percent(queue.current_capacity()),
        percent(queue.maximum_capacity()),
        decimal(queue.weight()),
        queue.max_parallel_apps().to_string(),
    ]
}

fn table(rows: &[[String; 8]]) -> String {
    let headings = HEADINGS.map(String::from);
    let widths: [usize; 8] = std::array::from_fn(|column| {
        2 + rows.iter().chain([&headings]).map(|row| row[column].chars().count()).max().unwrap_or_default()
    });
    let line = |row: &[String; 8]| {
        String::from_iter(row.iter().zip(widths).map(|(cell, width)| format!("|{cell:^width$}"))) + "|\n"
    };
    let rule = String::from_iter(widths.map(|width| format!("+{:-<width$}", ""))) + "+\n";
    let (title, width) = (format!("{} queues were found", rows.len()), rule.len() - 3);
    let body = if rows.is_empty() { String::new() } else { String::from_iter(rows.iter().map(line)) + &rule };
    format!("+{:-<width$}+\n|{title:^width$}|\n{rule}{}{rule}{body}", "", line(&headings))
}
