//! A server's figures. Each is declared once, with its name for Prometheus and its places among Hadoop's beans.

use serde_json::Value;
use tusk_protocol::Latency;

#[derive(Debug, Default)]
pub struct Report {
    pub(super) figures: Vec<Figure>,
    labels: Labels,
}

pub(super) type Labels = Vec<(&'static str, String)>;

#[derive(Debug)]
pub struct Figure {
    /// Less the prefix of its server. Empty if Prometheus does not get it.
    pub(super) name: &'static str,
    pub(super) help: &'static str,
    pub(super) labels: Labels,
    pub(super) reading: Reading,
    /// Beans, each with the attribute that this is.
    pub(super) places: Vec<(String, String)>,
}

#[derive(Debug)]
pub(super) enum Reading {
    Gauge(Value),
    Counter(u64),
    Histogram { total_seconds: f64, buckets: Vec<(f64, u64)> },
}

impl Report {
    /// A number that goes up and down.
    pub fn gauge(&mut self, name: &'static str, value: impl Into<Value>, help: &'static str) -> &mut Figure {
        self.add(name, Reading::Gauge(value.into()), help)
    }

    /// A number that only grows. Prometheus adds `_total` to its name.
    pub fn counter(&mut self, name: &'static str, value: u64, help: &'static str) -> &mut Figure {
        self.add(name, Reading::Counter(value), help)
    }

    /// In a bean, it gives the attributes whose names go on with `NumOps` and `AvgTime`.
    pub fn latency(&mut self, name: &'static str, latency: &Latency, help: &'static str) -> &mut Figure {
        let (total_seconds, buckets) = (latency.total().as_secs_f64(), latency.buckets().collect());
        self.add(name, Reading::Histogram { total_seconds, buckets }, help)
    }

    /// Something that only beans have: text, or a number that follows from others.
    pub fn fact(&mut self, value: impl Into<Value>) -> &mut Figure {
        self.gauge("", value, "")
    }

    /// Gives a label to the figures that `fill` declares.
    pub fn labelled(&mut self, label: &'static str, value: &str, fill: impl FnOnce(&mut Self)) {
        self.labels.push((label, value.into()));
        fill(self);
        self.labels.pop();
    }

    fn add(&mut self, name: &'static str, reading: Reading, help: &'static str) -> &mut Figure {
        self.figures.push_mut(Figure { name, help, labels: self.labels.clone(), reading, places: Vec::new() })
    }
}

impl Figure {
    /// Shows it in these beans, each named by what follows `name=`.
    pub fn jmx(&mut self, beans: &[&str], attribute: &str) -> &mut Self {
        self.places.extend(beans.iter().map(|bean| (bean.to_string(), attribute.to_owned())));
        self
    }
}
