//! The Fair scheduler's rules of placement, as routes.

use tusk_config::{Config, ConfigError, Document, Element, Value};

use crate::keys;
use crate::queues::DEFAULT;
use crate::queues::routing::{PRIMARY_GROUP, Route, SECONDARY_GROUP, SPECIFIED, USER, Undeclared};

/// Those of a file that gives none: the queue that was named, else one for each user.
pub fn usual_routes(config: &Config) -> Result<Vec<Route>, ConfigError> {
    let if_undeclared = if config.get(&keys::UNDECLARED_POOLS)? { Undeclared::Create } else { Undeclared::Skip };
    let by_user = config.get(&keys::POOL_PER_USER)?.then_some(USER);
    Ok([SPECIFIED].into_iter().chain(by_user).chain([DEFAULT]).map(|target| Route::to(target, if_undeclared)).collect())
}

pub fn routes(document: &Document, policy: &Element) -> Result<Vec<Route>, ConfigError> {
    let rules = policy.children.iter().take_while(|rule| rule.attribute("name") != Some("reject"));
    rules.map(|rule| route(document, rule)).collect()
}

fn route(document: &Document, rule: &Element) -> Result<Route, ConfigError> {
    if rule.name != "rule" {
        return Err(document.unsupported(rule));
    }
    let creates = rule.attribute("create").map_or(Ok(true), |text| bool::parse(text.trim()));
    let creates = creates.map_err(|expected| document.error(rule, format!("create must be {expected}")))?;
    let if_undeclared = if creates { Undeclared::Create } else { Undeclared::Skip };
    let target = match (rule.attribute("name").unwrap_or_default(), &rule.children[..]) {
        ("specified", []) => SPECIFIED,
        ("user", []) => USER,
        ("primaryGroup", []) => PRIMARY_GROUP,
        ("secondaryGroupExistingQueue", []) => SECONDARY_GROUP,
        ("default", []) => rule.attribute("queue").map_or(DEFAULT, str::trim),
        ("nestedUserQueue" | "user", [parent]) => {
            let parent = route(document, parent)?;
            let if_undeclared = match (creates, parent.if_undeclared) {
                (true, Undeclared::Skip) => Undeclared::CreateLeaf,
                _ => if_undeclared,
            };
            return Ok(Route::to(&format!("{}.{USER}", parent.target), if_undeclared));
        }
        (name, _) => return Err(document.error(rule, format!("tusk does not support the rule {name:?} in this form"))),
    };
    Ok(Route::to(target, if_undeclared))
}
