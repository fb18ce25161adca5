//! The figures of a port's calls. A method appears once it has been called.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use tusk_protocol::rpc::Service;

use super::Report;

pub fn report(report: &mut Report, port: u16, service: &Service) {
    let (all, detailed) = (format!("RpcActivityForPort{port}"), format!("RpcDetailedActivityForPort{port}"));
    let (mut count, mut total) = (0, Duration::ZERO);
    for (protocol, method, calls) in service.calls().filter(|(.., calls)| calls.latency.count() > 0) {
        // tusk's own calls are held until there is news, which would swamp an average.
        let is_hadoops = protocol.starts_with("org.apache.") && !method.starts_with("watch");
        if is_hadoops {
            (count, total) = (count + calls.latency.count(), total + calls.latency.total());
        }
        report.labelled("protocol", protocol.rsplit('.').next().unwrap_or(protocol), |report| {
            report.labelled("method", method, |report| {
                report.counter("rpc_errors", calls.errors.load(Relaxed), "Calls that were answered with an error");
                let latency = report.latency("rpc_seconds", &calls.latency, "From a call until its answer");
                if is_hadoops {
                    latency.jmx(&[&detailed], &(method[..1].to_uppercase() + &method[1..]));
                }
            });
        });
    }
    report.fact(port.to_string()).jmx(&[&all, &detailed], "tag.port");
    report.fact(count).jmx(&[&all], "RpcProcessingTimeNumOps");
    report.fact(1e3 * total.as_secs_f64() / count.max(1) as f64).jmx(&[&all], "RpcProcessingTimeAvgTime");
}
