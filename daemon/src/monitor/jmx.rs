//! A report as the beans of Hadoop's `/jmx`, with its parameters `qry=PATTERN` and `get=BEAN::ATTRIBUTE`.

use std::collections::{BTreeMap, HashMap};

use axum::http::StatusCode;
use serde_json::{Map, Value, json};

use super::report::{Reading, Report};

type Refusal = (StatusCode, String);

pub fn answer(report: &Report, service: &str, query: &HashMap<String, String>) -> Result<Value, Refusal> {
    let bad = |form: &str| (StatusCode::BAD_REQUEST, format!("Give {form}.\n"));
    let (pattern, attribute) = match query.get("get") {
        Some(get) => {
            get.split_once("::").map(|(bean, it)| (bean, Some(it))).ok_or_else(|| bad("get=BEAN::ATTRIBUTE"))?
        }
        None => (query.get("qry").map_or("*:*", String::as_str), None),
    };
    let pattern = pattern.split_once(':').ok_or_else(|| bad("a name such as Hadoop:service=NameNode,name=*"))?;
    let mut found = Vec::new();
    for (name, mut bean) in beans(report) {
        let properties = format!("service={service},name={name}");
        if matches(pattern, &properties) {
            bean.retain(|key, _| attribute.is_none_or(|wanted| wanted == key));
            if bean.is_empty() {
                return Err((StatusCode::NOT_FOUND, "That bean has no such attribute.\n".into()));
            }
            bean.insert("name".into(), format!("Hadoop:{properties}").into());
            bean.insert("modelerType".into(), name.into());
            found.push(bean);
        }
    }
    Ok(json!({"beans": found}))
}

fn beans(report: &Report) -> BTreeMap<&str, Map<String, Value>> {
    let mut beans = BTreeMap::<_, Map<_, _>>::new();
    for figure in &report.figures {
        for (bean, attribute) in &figure.places {
            let values = match &figure.reading {
                Reading::Gauge(value) => vec![("", value.clone())],
                Reading::Counter(count) => vec![("", json!(count))],
                Reading::Histogram { total_seconds, buckets } => {
                    let count: u64 = buckets.iter().map(|(_, count)| count).sum();
                    vec![("NumOps", json!(count)), ("AvgTime", json!(1e3 * total_seconds / count.max(1) as f64))]
                }
            };
            let named = values.into_iter().map(|(ending, value)| (format!("{attribute}{ending}"), value));
            beans.entry(bean.as_str()).or_default().extend(named);
        }
    }
    beans
}

/// Java's patterns of object names: properties in any order, `*` for any others, and wildcards in values.
fn matches((domain, wanted): (&str, &str), properties: &str) -> bool {
    let (others, wanted): (Vec<_>, Vec<_>) = wanted.split(',').partition(|property| *property == "*");
    is_like(domain, "Hadoop")
        && wanted.iter().all(|wanted| properties.split(',').any(|property| is_like(wanted, property)))
        && (!others.is_empty() || wanted.len() == properties.split(',').count())
}

fn is_like(pattern: &str, text: &str) -> bool {
    // Whether the pattern so far matches the start of the text that has each length.
    let mut reached = Vec::from_iter((0..=text.len()).map(|len| len == 0));
    for symbol in pattern.bytes() {
        if symbol == b'*' {
            (1..reached.len()).for_each(|len| reached[len] |= reached[len - 1]);
        } else {
            let next = text.bytes().zip(&reached).map(|(byte, before)| *before && (symbol == b'?' || symbol == byte));
            reached = [false].into_iter().chain(next).collect();
        }
    }
    reached[text.len()]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn beans_are_chosen_as_in_java() {
        let mut report = Report::default();
        report.gauge("files", 7, "").jmx(&["FSNamesystem", "FSNamesystemState", "QueueMetrics,q0=root"], "Files");
        report.fact("active").jmx(&["FSNamesystem"], "tag.HAState");
        let ask = |name: &str, value: &str| {
            let beans = answer(&report, "NameNode", &[(name.into(), value.into())].into());
            beans.map(|beans| beans["beans"].as_array().unwrap().len()).map_err(|(status, _)| status.as_u16())
        };
        for (pattern, count) in [
            ("Hadoop:*", 3),
            ("Hadoop:name=FSNamesystem,service=NameNode", 1),
            ("Hadoop:service=NameNode,name=FS*", 2),
            ("Hadoop:service=Name?ode,name=*", 2),
            ("*:name=QueueMetrics,*", 1),
            ("java.lang:type=Memory", 0),
        ] {
            assert_eq!(ask("qry", pattern), Ok(count), "{pattern}");
        }
        assert_eq!(ask("qry", "Hadoop"), Err(400));
        assert_eq!(ask("get", "Hadoop:service=NameNode,name=FSNamesystem::tag.HAState"), Ok(1));
        assert_eq!(ask("get", "Hadoop:service=NameNode,name=FSNamesystem::Absent"), Err(404));
    }
}
