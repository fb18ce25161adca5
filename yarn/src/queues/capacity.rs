//! Reads the settings of `capacity-scheduler.xml`. Any that is left unread at the end is refused.

use std::time::Duration;

use foldhash::{HashMap, HashSet};
use tusk_config::{Config, ConfigError, Value};

use super::access::Access;
use super::routing::{PRIMARY_GROUP, Route, SECONDARY_GROUP, SPECIFIED, USER, Undeclared, Who};
use super::{
    Acl, Amount, DEFAULT, Dialect, Layout, MAX_DEPTH, MAX_WEIGHT, Order, QueueSpec, ROOT, Rules, UserLimit, is_name,
    number_within, usual_master_share,
};
use crate::keys;

const PREFIX: &str = "yarn.scheduler.capacity.";
const PREEMPTION_PREFIX: &str = "yarn.resourcemanager.monitor.capacity.preemption.";

/// What tusk does not do, each with the values that ask for nothing or that Hadoop's own file has.
const STOCK: &[(&str, &[&str])] = &[
    ("application.fail-fast", &["false"]),
    ("legacy-queue-mode.enabled", &["true"]),
    ("node-locality-delay", &["40"]),
    ("per-node-heartbeat.maximum-offswitch-assignments", &["1"]),
    ("rack-locality-additional-delay", &["-1"]),
    ("resource-calculator", &["DefaultResourceCalculator"]),
    ("workflow-priority-mappings-override.enable", &["false"]),
];
const STOCK_IN_QUEUES: &[(&str, &[&str])] = &[
    ("accessible-node-labels", &["*"]),
    ("acl_application_max_priority", &["*"]),
    ("default-application-lifetime", &["-1"]),
    ("default-application-priority", &["0"]),
    ("maximum-application-lifetime", &["-1"]),
    ("priority", &["0"]),
];

type Result<T> = std::result::Result<T, ConfigError>;
type Parsed<T> = std::result::Result<T, String>;

/// Notes which keys were read.
struct Reader<'a> {
    config: &'a Config,
    read: HashSet<String>,
}

#[derive(Clone, Copy)]
enum Capacity {
    Percent(f64),
    Weight(f64),
}

pub fn read(config: &Config) -> Result<Layout> {
    let read = [keys::MAX_APPLICATIONS.name, keys::MASTER_SHARE.name, keys::PREEMPTION_WAIT.name];
    let mut reader = Reader { config, read: read.into_iter().map(String::from).collect() };
    reader.allow("", STOCK)?;
    let patience = config.get(&keys::PREEMPTION_ENABLED)?.then_some(config.get(&keys::PREEMPTION_WAIT)?.0);
    let usual = reader.usual_rules(patience)?;
    let whole = Rules { minimum: Amount::Part(1.0), ..usual.clone() };
    reader.get("root.capacity", |text| number_within(text, 100.0, 100.0).map_err(|_| "100".into()))?;
    let mut max_running_by_user = HashMap::default();
    for (key, _) in config.iter() {
        let name = key.strip_prefix(PREFIX).unwrap_or_default();
        if let Some(user) = name.strip_prefix("user.").and_then(|rest| rest.strip_suffix(".max-parallel-apps")) {
            max_running_by_user.extend(reader.get(name, usize::parse)?.map(|limit| (user.to_owned(), limit)));
        }
    }
    let layout = Layout {
        file: None,
        dialect: Dialect::Capacity,
        root: reader.queue(ROOT, whole, &usual)?,
        access: Access::new(config)?,
        max_applications: config.get(&keys::MAX_APPLICATIONS)?,
        preempt_above: 0.0,
        routes: reader.routes()?,
        max_running_by_user,
        max_running_per_user: reader.get("user.max-parallel-apps", usize::parse)?,
    };
    let mut mapped = layout.routes.iter().filter(|route| route.if_undeclared == Undeclared::Refuse);
    if let Some(Route { target, .. }) =
        mapped.find(|it| !it.target.contains('%') && !layout.is_declared(&layout.path_of(&it.target)))
    {
        return Err(reader.invalid("queue-mappings", format!("only queues that exist, not {target}")));
    }
    reader.refuse_the_rest()?;
    Ok(layout)
}

impl Reader<'_> {
    /// What a queue has unless it says otherwise.
    fn usual_rules(&mut self, minimum_patience: Option<Duration>) -> Result<Rules> {
        Ok(Rules {
            order: Order::Fifo,
            master_share: usual_master_share(self.config)?,
            max_running: self.get("max-parallel-apps", usize::parse)?,
            user_limit: Some(self.user_limit("", UserLimit { least_part: 1.0, factor: 1.0 })?),
            minimum_patience,
            ..Rules::default()
        })
    }

    /// `given` holds its share, and what it inherits.
    fn queue(&mut self, path: &str, given: Rules, usual: &Rules) -> Result<QueueSpec> {
        let key = |name: &str| format!("{path}.{name}");
        self.allow(&key(""), STOCK_IN_QUEUES)?;
        let names = self.get(&key("queues"), child_names)?.unwrap_or_default();
        if path == ROOT && names.is_empty() || !names.is_empty() && path.split('.').count() == MAX_DEPTH {
            return Err(self.invalid(&key("queues"), format!("a tree of queues from 1 to {MAX_DEPTH} deep")));
        }
        let rules = self.rules(path, given, !names.is_empty())?;
        let mut children = Vec::new();
        for (name, (weight, part)) in names.iter().zip(self.shares(path, &names)?) {
            let Rules { max_memory, is_stopped, is_preemptable, .. } = rules;
            let minimum = Amount::Part(part_of(rules.minimum) * part);
            let given = Rules { weight, minimum, max_memory, is_stopped, is_preemptable, ..usual.clone() };
            children.push(self.queue(&key(name), given, usual)?);
        }
        // A queue that is taken out of the file finishes its applications, on what the others leave.
        let template = (!children.is_empty()).then(|| Rules { weight: 0.0, is_stopped: true, ..Rules::default() });
        Ok(QueueSpec { name: path.rsplit('.').next().unwrap_or(path).into(), rules, template, children })
    }

    fn rules(&mut self, path: &str, given: Rules, is_parent: bool) -> Result<Rules> {
        let key = |name: &str| format!("{path}.{name}");
        let maximum = self.get(&key("maximum-capacity"), |text| or_unlimited(text, 100.0, 100.0))?.unwrap_or(100.0);
        let maximum = part_of(given.max_memory) * maximum / 100.0;
        if maximum + 1e-6 < part_of(given.minimum) {
            return Err(self.invalid(&key("maximum-capacity"), "at least the queue's capacity"));
        }
        let order = self.get(&key("ordering-policy"), |text| match is_parent {
            true => (text == "utilization").then_some(Order::Fair).ok_or("utilization, in a parent queue".into()),
            false => Order::parse(text),
        })?;
        let everyone = (path == ROOT).then(Acl::everyone);
        let master_share = self.get(&key("maximum-am-resource-percent"), |text| number_within(text, 0.0, 1.0))?;
        Ok(Rules {
            max_memory: Amount::Part(maximum).as_limit(),
            order: order.unwrap_or(if is_parent { Order::Fair } else { given.order }),
            master_share: master_share.unwrap_or(given.master_share),
            max_running: self.get(&key("max-parallel-apps"), usize::parse)?.or(given.max_running),
            max_applications: self.get(&key("maximum-applications"), usize::parse)?,
            user_limit: given.user_limit.map(|usual| self.user_limit(&key(""), usual)).transpose()?,
            is_stopped: self.get(&key("state"), is_stopped)?.unwrap_or(false) || given.is_stopped,
            submitters: self.acl(&key("acl_submit_applications"))?.or(everyone).unwrap_or_default(),
            administrators: self.acl(&key("acl_administer_queue"))?.unwrap_or_default(),
            is_preemptable: self.get(&key("disable_preemption"), bool::parse)?.map_or(given.is_preemptable, |it| !it),
            ..given
        })
    }

    /// Each child's weight, and its part of the parent.
    fn shares(&mut self, parent: &str, names: &[String]) -> Result<Vec<(f64, f64)>> {
        let (mut percents, mut weights) = (Vec::new(), Vec::new());
        for name in names.iter().map(|name| format!("{parent}.{name}.capacity")) {
            match self.get(&name, Capacity::parse)?.ok_or_else(|| self.invalid(&name, Capacity::FORMS))? {
                Capacity::Percent(percent) => percents.push(percent),
                Capacity::Weight(weight) => weights.push(weight),
            }
        }
        let total: f64 = percents.iter().chain(&weights).sum();
        let refuse = |expected: String| Err(self.invalid(&format!("{parent}.queues"), expected));
        if !percents.is_empty() && !weights.is_empty() {
            return refuse("their capacities to be all percentages or all weights".into());
        } else if !percents.is_empty() && (total - 100.0).abs() > 0.05 {
            return refuse(format!("their capacities to add up to 100, not {total}"));
        }
        Ok(percents.into_iter().chain(weights).map(|weight| (weight, weight / total.max(f64::EPSILON))).collect())
    }

    fn user_limit(&mut self, prefix: &str, usual: UserLimit) -> Result<UserLimit> {
        let percent =
            self.get(&format!("{prefix}minimum-user-limit-percent"), |text| number_within(text, 0.0, 100.0))?;
        let factor = self.get(&format!("{prefix}user-limit-factor"), |text| or_unlimited(text, 1e6, f64::INFINITY))?;
        let least_part = percent.map_or(usual.least_part, |percent| percent / 100.0);
        Ok(UserLimit { least_part, factor: factor.unwrap_or(usual.factor) })
    }

    fn routes(&mut self) -> Result<Vec<Route>> {
        let mappings = self.get("queue-mappings", |text| Vec::parse(text)?.iter().map(mapping).collect())?;
        let mut routes: Vec<Route> = mappings.unwrap_or_default();
        let overrides = self.get("queue-mappings-override.enable", bool::parse)?.unwrap_or(false);
        routes.insert(if overrides { routes.len() } else { 0 }, Route::to(SPECIFIED, Undeclared::Refuse));
        routes.push(Route::to(DEFAULT, Undeclared::Skip));
        Ok(routes)
    }

    fn allow(&mut self, prefix: &str, stock: &[(&str, &[&str])]) -> Result<()> {
        for (name, values) in stock {
            let key = format!("{PREFIX}{prefix}{name}");
            self.config.refuse_unsupported(&[(&key, values)])?;
            self.read.insert(key);
        }
        Ok(())
    }

    fn refuse_the_rest(&self) -> Result<()> {
        let is_ours = |key: &str| key.starts_with(PREFIX) || key.starts_with(PREEMPTION_PREFIX);
        let mut unread = self.config.iter().filter(|(key, _)| is_ours(key) && !self.read.contains(*key));
        let expected = "it to be unset, since tusk does not support this or it names no queue that is listed";
        unread.find(|(_, value)| !value.trim().is_empty()).map_or(Ok(()), |it| Err(self.config.invalid(it.0, expected)))
    }

    /// A blank value counts as none.
    fn get<T>(&mut self, name: &str, parse: impl FnOnce(&str) -> Parsed<T>) -> Result<Option<T>> {
        let text = self.text(name)?.filter(|text| !text.trim().is_empty());
        text.map(|text| parse(text.trim()).map_err(|expected| self.invalid(name, expected))).transpose()
    }

    /// Here a blank value means nobody.
    fn acl(&mut self, name: &str) -> Result<Option<Acl>> {
        self.text(name)?.map(|text| Acl::parse(&text).map_err(|expected| self.invalid(name, expected))).transpose()
    }

    fn text(&mut self, name: &str) -> Result<Option<String>> {
        let key = format!("{PREFIX}{name}");
        let text = self.config.lookup(&key);
        self.read.insert(key);
        text
    }

    fn invalid(&self, name: &str, expected: impl ToString) -> ConfigError {
        self.config.invalid(format!("{PREFIX}{name}"), expected)
    }
}

impl Capacity {
    const FORMS: &str = "a percentage such as 30, or a weight such as 3w";

    fn parse(text: &str) -> Parsed<Self> {
        let capacity = match text.strip_suffix(['w', 'W']) {
            Some(weight) => number_within(weight, 0.0, MAX_WEIGHT).map(Self::Weight),
            None => number_within(text.trim_end_matches('%'), 0.0, 100.0).map(Self::Percent),
        };
        capacity.map_err(|_| Self::FORMS.into())
    }
}

fn part_of(amount: Amount) -> f64 {
    if let Amount::Part(part) = amount { part } else { 1.0 }
}

/// A number up to `most`, or -1 for `unlimited`.
fn or_unlimited(text: &str, most: f64, unlimited: f64) -> Parsed<f64> {
    let number = number_within(text, -1.0, -1.0).map(|_| unlimited);
    number.or_else(|_| number_within(text, 0.0, most)).map_err(|expected| format!("{expected}, or -1"))
}

fn is_stopped(text: &str) -> Parsed<bool> {
    let index = ["RUNNING", "STOPPED"].iter().position(|state| state.eq_ignore_ascii_case(text));
    index.map(|index| index == 1).ok_or("RUNNING or STOPPED".into())
}

fn child_names(text: &str) -> Parsed<Vec<String>> {
    let names = Vec::<String>::parse(text)?;
    let are_good = names.iter().all(|name| is_name(name)) && HashSet::from_iter(&names).len() == names.len();
    are_good.then_some(names).ok_or("different names between commas, with no dots or spaces".into())
}

/// `u:USER:QUEUE` or `g:GROUP:QUEUE`.
fn mapping(text: &String) -> Parsed<Route> {
    let bad = || format!("mappings such as u:alice:research, g:staff:default or u:%user:%user, not {text}");
    let (who, target) = match Vec::from_iter(text.split(':').map(str::trim))[..] {
        ["u", USER, target] => (Who::Anyone, target),
        ["u", user, target] => (Who::User(user.into()), target),
        ["g", group, target] => (Who::Group(group.into()), target),
        _ => return Err(bad()),
    };
    let is_known =
        |part| [USER, PRIMARY_GROUP, SECONDARY_GROUP].contains(&part) || is_name(part) && !part.contains('%');
    let if_undeclared = if target.contains('%') { Undeclared::Skip } else { Undeclared::Refuse };
    target.split('.').all(is_known).then(|| Route { who, target: target.into(), if_undeclared }).ok_or_else(bad)
}
