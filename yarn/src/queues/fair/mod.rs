//! Reads `fair-scheduler.xml`. An element that is not known here is refused.

mod placement;
mod values;

use std::path::Path;
use std::time::Duration;

use foldhash::HashMap;
use tusk_config::{Config, ConfigError, Declared, Document, Element, Seconds, Value};

use self::values::{Amounts, master_share};
use super::access::Access;
use super::routing::{Route, SPECIFIED, Undeclared};
use super::{
    Acl, DEFAULT, Dialect, Layout, MAX_WEIGHT, Order, QueueSpec, ROOT, Rules, is_name, number_within,
    usual_master_share,
};
use crate::keys;

type Result<T> = std::result::Result<T, ConfigError>;

/// The Fair scheduler's site settings that tusk cannot honour, each with the values that ask for nothing.
const UNSUPPORTED: &[(&str, &[&str])] = &[
    ("yarn.scheduler.fair.am.preemption", &["true"]),
    ("yarn.scheduler.fair.locality.threshold.node", &["-1"]),
    ("yarn.scheduler.fair.locality.threshold.rack", &["-1"]),
    ("yarn.scheduler.fair.max.assign", &["-1"]),
    ("yarn.scheduler.fair.sizebasedweight", &["false"]),
];

struct Reader<'a> {
    document: &'a Document,
    /// What a queue has unless it says otherwise.
    usual: Rules,
    /// How much longer than its timeout a queue waits to preempt, if it may at all.
    grace: Option<Duration>,
}

/// The layout of a cluster that has no file: one queue, in which an application can claim its whole fair share.
pub fn one_queue(config: &Config) -> Result<Layout> {
    let is_unread = |name: &&str| name.starts_with("yarn.scheduler.capacity.") && Declared::find(name).is_none();
    if let Some(name) = config.iter().map(|(name, _)| name).find(is_unread) {
        return Err(config.invalid(name, format!("it to be unset, or {} to be set too", keys::ROOT_QUEUES)));
    }
    let share_patience = grace(config, true)?;
    let usual = Rules { share_patience, share_threshold: 1.0, ..usual_rules(config)? };
    layout(
        config,
        bare_root(usual),
        vec![Route::to(SPECIFIED, Undeclared::Refuse), Route::to(DEFAULT, Undeclared::Refuse)],
    )
}

pub fn read(config: &Config, file: Option<&Path>) -> Result<Layout> {
    let mut layout = layout(config, bare_root(usual_rules(config)?), placement::usual_routes(config)?)?;
    if let Some(file) = file {
        let document = Document::read(file)?;
        Reader { document: &document, usual: usual_rules(config)?, grace: grace(config, false)? }.fill(&mut layout)?;
    }
    Ok(layout)
}

fn layout(config: &Config, root: QueueSpec, routes: Vec<Route>) -> Result<Layout> {
    config.refuse_unsupported(UNSUPPORTED)?;
    Ok(Layout {
        file: None,
        dialect: Dialect::Fair,
        root,
        access: Access::new(config)?,
        max_applications: config.get(&keys::MAX_APPLICATIONS)?,
        preempt_above: config.get(&keys::FAIR_PREEMPT_ABOVE)?,
        routes,
        max_running_by_user: HashMap::default(),
        max_running_per_user: None,
    })
}

fn usual_rules(config: &Config) -> Result<Rules> {
    Ok(Rules { master_share: usual_master_share(config)?, ..Rules::default() })
}

fn grace(config: &Config, preempts_by_default: bool) -> Result<Option<Duration>> {
    let preempts = config.get_opt(&keys::FAIR_PREEMPTION)?.unwrap_or(preempts_by_default);
    Ok(preempts.then_some(config.get(&keys::FAIR_PREEMPTION_WAIT)?.0))
}

fn bare_root(usual: Rules) -> QueueSpec {
    let rules = Rules { submitters: Acl::everyone(), ..usual.clone() };
    with_default_queue(QueueSpec { name: ROOT.into(), rules, template: Some(usual), children: Vec::new() })
}

/// Some submitters ask about this queue whichever they go to.
fn with_default_queue(mut root: QueueSpec) -> QueueSpec {
    if let Some(rules) = root.template.clone().filter(|_| root.children.iter().all(|child| child.name != DEFAULT)) {
        root.children.push(QueueSpec { name: DEFAULT.into(), rules, template: None, children: Vec::new() });
    }
    root
}

fn is_queue(element: &Element) -> bool {
    matches!(&*element.name, "queue" | "pool")
}

impl Reader<'_> {
    fn fill(mut self, layout: &mut Layout) -> Result<()> {
        let allocations = self.document.root("allocations")?;
        for element in self.parts(allocations)?.filter(|element| !is_queue(element)) {
            match &*element.name {
                "user" => layout.max_running_by_user.extend(self.user(element)?),
                "userMaxAppsDefault" => layout.max_running_per_user = Some(self.value(element, usize::parse)?),
                "queuePlacementPolicy" => layout.routes = placement::routes(self.document, element)?,
                other => self.usual = self.apply(element, default_of(other), self.usual.clone())?,
            }
        }
        // The root may be written out, or the top level may stand for it.
        let queues = Vec::from_iter(allocations.children.iter().filter(|element| is_queue(element)));
        let Rules { minimum_patience, share_patience, share_threshold, .. } = self.usual;
        let submitters = Acl::everyone();
        let rules = Rules { submitters, minimum_patience, share_patience, share_threshold, ..Rules::default() };
        let root = match queues.iter().find(|queue| queue.attribute("name") == Some(ROOT)) {
            Some(root) if queues.len() > 1 => return Err(self.document.error(root, "every queue must be inside root")),
            Some(root) => self.queue(ROOT, self.parts(root)?, rules, true)?,
            None => self.queue(ROOT, queues.into_iter(), rules, true)?,
        };
        layout.root = with_default_queue(root);
        Ok(())
    }

    fn queue<'a>(
        &self,
        name: &str,
        parts: impl Iterator<Item = &'a Element>,
        mut rules: Rules,
        is_parent: bool,
    ) -> Result<QueueSpec> {
        let (queues, settings): (Vec<_>, Vec<_>) = parts.partition(|element| is_queue(element));
        let (child_limits, settings): (Vec<_>, Vec<_>) =
            settings.into_iter().partition(|it| it.name == "maxChildResources");
        for element in settings {
            rules = self.apply(element, &element.name, rules)?;
        }
        let Rules { is_preemptable, minimum_patience, share_patience, share_threshold, .. } = rules;
        let mut template =
            Rules { is_preemptable, minimum_patience, share_patience, share_threshold, ..self.usual.clone() };
        let mut children: Vec<QueueSpec> = Vec::new();
        for element in queues {
            let is_new = |name: &&str| is_name(name) && children.iter().all(|child| child.name != *name);
            let name = element.attribute("name").map(str::trim).filter(is_new);
            let problem = "a queue needs a name of its own, with no dots or spaces";
            let name = name.ok_or_else(|| self.document.error(element, problem))?;
            let is_parent = element.attribute("type") == Some("parent");
            children.push(self.queue(name, self.parts(element)?, template.clone(), is_parent)?);
        }
        for element in child_limits {
            template = self.apply(element, "maxResources", template)?;
        }
        let template = (is_parent || !children.is_empty()).then_some(template);
        Ok(QueueSpec { name: name.into(), rules, template, children })
    }

    /// Changes `rules` by an element that stands for `setting`.
    fn apply(&self, element: &Element, setting: &str, mut rules: Rules) -> Result<Rules> {
        let acl = || Acl::parse(&element.text).map_err(|expected| self.invalid(element, &expected));
        let patience = || self.value(element, Seconds::parse).map(|wait| self.grace.map(|grace| wait.0 + grace));
        match setting {
            "weight" => rules.weight = self.value(element, |text| number_within(text, 0.0, MAX_WEIGHT))?,
            "minResources" => rules.minimum = self.value(element, Amounts::parse)?.memory.unwrap_or(rules.minimum),
            "maxResources" => [rules.max_memory, rules.max_cores] = self.value(element, Amounts::parse)?.as_limits(),
            "maxRunningApps" => rules.max_running = Some(self.value(element, usize::parse)?),
            "maxAMShare" => rules.master_share = self.value(element, master_share)?,
            "schedulingPolicy" | "schedulingMode" => rules.order = self.value(element, Order::parse)?,
            "aclSubmitApps" => rules.submitters = acl()?,
            "aclAdministerApps" => rules.administrators = acl()?,
            "allowPreemptionFrom" => rules.is_preemptable &= self.value(element, bool::parse)?,
            "minSharePreemptionTimeout" => rules.minimum_patience = patience()?,
            "fairSharePreemptionTimeout" => rules.share_patience = patience()?,
            "fairSharePreemptionThreshold" => {
                rules.share_threshold = self.value(element, |text| number_within(text, 0.0, 1.0))?;
            }
            _ => return Err(self.document.unsupported(element)),
        }
        Ok(rules)
    }

    fn user(&self, user: &Element) -> Result<Option<(String, usize)>> {
        let name = user.attribute("name").ok_or_else(|| self.document.error(user, "a <user> needs a name"))?;
        let limits = self.parts(user)?.map(|element| match &*element.name {
            "maxRunningApps" => Ok((name.trim().to_owned(), self.value(element, usize::parse)?)),
            _ => Err(self.document.unsupported(element)),
        });
        Ok(limits.collect::<Result<Vec<_>>>()?.pop())
    }

    /// An element's children. A setting that is written as its attribute would otherwise go unseen.
    fn parts<'a>(&self, element: &'a Element) -> Result<impl Iterator<Item = &'a Element> + use<'a>> {
        let is_known = |(key, value): &&(String, String)| {
            key == "name" || key == "type" && value == "parent" || key.starts_with("xmlns")
        };
        match element.attributes.iter().find(|attribute| !is_known(attribute)) {
            Some((key, value)) => Err(self.document.error(element, format!("tusk does not support {key}={value:?}"))),
            None => Ok(element.children.iter()),
        }
    }

    fn value<T>(&self, element: &Element, parse: impl FnOnce(&str) -> std::result::Result<T, String>) -> Result<T> {
        parse(element.text.trim()).map_err(|expected| self.invalid(element, &expected))
    }

    fn invalid(&self, element: &Element, expected: &str) -> ConfigError {
        self.document.error(element, format!("<{}> is {:?}: expected {expected}", element.name, element.text.trim()))
    }
}

/// The setting of queues whose default a top-level element gives, or nothing.
fn default_of(element: &str) -> &'static str {
    match element {
        "queueMaxAppsDefault" => "maxRunningApps",
        "queueMaxResourcesDefault" => "maxResources",
        "queueMaxAMShareDefault" => "maxAMShare",
        "defaultQueueSchedulingPolicy" | "defaultQueueSchedulingMode" => "schedulingPolicy",
        "defaultMinSharePreemptionTimeout" => "minSharePreemptionTimeout",
        "defaultFairSharePreemptionTimeout" | "fairSharePreemptionTimeout" => "fairSharePreemptionTimeout",
        "defaultFairSharePreemptionThreshold" => "fairSharePreemptionThreshold",
        _ => "",
    }
}
