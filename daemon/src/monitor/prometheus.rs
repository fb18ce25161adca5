//! A report as OpenMetrics text.

use std::collections::BTreeMap;
use std::fmt;

use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, MetricEncoder, NoLabelSet, text};
use prometheus_client::metrics::MetricType;
use prometheus_client::registry::Registry;

use super::report::{Figure, Reading, Report};

pub const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

pub fn encode(report: Report, server: &str) -> String {
    let (mut registry, mut page) = (Registry::with_prefix(format!("tusk_{server}")), String::new());
    registry.register_collector(Box::new(report));
    text::encode(&mut page, &registry).expect("a String takes any text");
    page
}

impl Collector for Report {
    fn encode(&self, mut encoder: DescriptorEncoder) -> fmt::Result {
        let mut families = BTreeMap::<_, Vec<&Figure>>::new();
        for figure in self.figures.iter().filter(|figure| !figure.name.is_empty()) {
            families.entry(figure.name).or_default().push(figure);
        }
        for (name, figures) in families {
            let kind = match figures[0].reading {
                Reading::Gauge(_) => MetricType::Gauge,
                Reading::Counter(_) => MetricType::Counter,
                Reading::Histogram { .. } => MetricType::Histogram,
            };
            let mut family = encoder.encode_descriptor(name, figures[0].help, None, kind)?;
            for Figure { labels, reading, .. } in figures {
                match labels.is_empty() {
                    true => reading.encode(&mut family)?,
                    false => reading.encode(&mut family.encode_family(labels)?)?,
                }
            }
        }
        Ok(())
    }
}

impl Reading {
    fn encode(&self, encoder: &mut MetricEncoder) -> fmt::Result {
        match self {
            Self::Gauge(value) => match value.as_i64() {
                Some(whole) => encoder.encode_gauge(&whole),
                None => encoder.encode_gauge(&value.as_f64().unwrap_or(f64::NAN)),
            },
            Self::Counter(count) => encoder.encode_counter::<NoLabelSet, _, u64>(count, None),
            Self::Histogram { total_seconds, buckets } => {
                let count = buckets.iter().map(|(_, count)| count).sum();
                encoder.encode_histogram::<NoLabelSet>(*total_seconds, count, buckets, None)
            }
        }
    }
}
