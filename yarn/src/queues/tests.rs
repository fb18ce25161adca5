use std::fs;

use tusk_config::Config;

use super::*;

/// `settings` are `key=value` words, whose keys may leave out `yarn.scheduler.capacity.`. `_` in an ACL is a space.
fn load(settings: &str, allocations: Option<&str>) -> Result<Layout, String> {
    let dir = tempfile::tempdir().unwrap();
    let mut config = Config::in_dir(dir.path());
    for (key, value) in settings.split_whitespace().map(|setting| setting.split_once('=').unwrap()) {
        let prefix = if key.starts_with("yarn.") { "" } else { "yarn.scheduler.capacity." };
        config.set(format!("{prefix}{key}"), if key.contains("acl") { value.replace('_', " ") } else { value.into() });
    }
    if let Some(text) = allocations {
        fs::write(dir.path().join("fair-scheduler.xml"), format!("<allocations>\n{text}</allocations>")).unwrap();
    }
    Layout::load(&config).map_err(|error| error.to_string())
}

pub fn capacity(settings: &str) -> Layout {
    load(settings, None).unwrap()
}

pub fn fair(allocations: &str) -> Layout {
    load("", Some(allocations)).unwrap()
}

/// `name:group,group`.
fn user(text: &str) -> User {
    let (name, groups) = text.split_once(':').unwrap_or((text, ""));
    User { name: name.into(), groups: groups.split_terminator(',').map(Into::into).collect() }
}

#[track_caller]
fn assert_routes(layout: &Layout, cases: &[(&str, &str, &str)]) {
    for (who, asked, path) in cases {
        assert_eq!(layout.route(&user(who), asked).as_deref().unwrap_or("refused"), *path, "{who} asks for {asked}");
    }
}

const TREE: &str = "root.queues=default,dev root.default.capacity=40 root.dev.capacity=60
    root.dev.queues=ann,web root.dev.ann.capacity=50 root.dev.web.capacity=50";

#[test]
fn the_settings_of_hadoops_stock_file_load() {
    let layout = capacity(
        "maximum-applications=10000 maximum-am-resource-percent=0.1 node-locality-delay=40 queue-mappings=
         resource-calculator=org.apache.hadoop.yarn.util.resource.DefaultResourceCalculator root.queues=default
         root.default.capacity=100 root.default.user-limit-factor=1 root.default.maximum-capacity=100
         root.default.state=RUNNING root.default.acl_submit_applications=* root.default.acl_administer_queue=*
         root.default.acl_application_max_priority=* root.default.maximum-application-lifetime=-1
         root.default.default-application-lifetime=-1 rack-locality-additional-delay=-1
         queue-mappings-override.enable=false per-node-heartbeat.maximum-offswitch-assignments=1
         application.fail-fast=false workflow-priority-mappings= workflow-priority-mappings-override.enable=false",
    );
    let rules = &layout.root.children[0].rules;
    assert_eq!((rules.minimum, rules.order, rules.master_share), (Amount::Part(1.0), Order::Fifo, 0.1));
}

#[test]
fn what_would_be_ignored_or_misread_is_refused_by_name() {
    for (setting, message) in [
        ("root.dev.capacity=70", "root.queues is \"default,dev\": expected their capacities to add up to 100, not 110"),
        ("root.dev.capacity=3w", "all percentages or all weights"),
        ("root.dev.capacity=[memory=1024]", "root.dev.capacity is"),
        ("root.dev.maximum-capacity=50", "at least the queue's capacity"),
        ("root.deb.state=STOPPED", "root.deb.state is"),
        ("root.dev.maximum-application-lifetime=60", "maximum-application-lifetime is"),
        ("root.dev.acl_submit_applications=ann,_bob", "no space beside a comma"),
        ("resource-calculator=a.DominantResourceCalculator", "resource-calculator is"),
        ("queue-mappings=u:ann:absent", "not absent"),
        ("yarn.resourcemanager.scheduler.class=a.FifoScheduler", "CapacityScheduler or FairScheduler"),
    ] {
        let error = load(&format!("{TREE} {setting}"), None).unwrap_err();
        assert!(error.contains(message), "{error}");
    }
    for (allocations, message) in [
        ("<queue name='a'><reservation/></queue>", "line 2: tusk does not support <reservation> here"),
        ("<defaultQueueSchedulingPolicy>drf</defaultQueueSchedulingPolicy>", "expected fair or fifo"),
        ("<queue name='a'><minResources>4 gb</minResources></queue>", "<minResources> is \"4 gb\""),
        ("<queue name='a' weight='2'/>", "weight=\"2\""),
        ("<queue name='a'/><pool name='a'/>", "a name of its own"),
        ("<weight>2</weight>", "<weight> here"),
    ] {
        let error = load("", Some(allocations)).unwrap_err();
        assert!(error.contains(message), "{error}");
    }
    assert!(load(TREE, Some("")).unwrap_err().contains("there are queues for both"));
}

#[test]
fn the_fair_schedulers_amounts_defaults_and_inheritance() {
    let layout = load(
        "yarn.scheduler.fair.preemption=true",
        Some(
            r#"<queue name="root"><queue name="a" type="parent">
                 <minResources>10000 mb,0vcores</minResources><maxResources>vcores=4, memory-mb=50%</maxResources>
                 <maxChildResources>25%</maxChildResources><fairSharePreemptionTimeout>5</fairSharePreemptionTimeout>
               </queue></queue>
               <queueMaxAppsDefault>7</queueMaxAppsDefault><queueMaxAMShareDefault>-1.0f</queueMaxAMShareDefault>"#,
        ),
    );
    let layout = layout.unwrap();
    let QueueSpec { rules, template: Some(child), .. } = &layout.root.children[0] else { panic!("it is a parent") };
    let amounts = [rules.minimum, rules.max_memory, rules.max_cores, child.max_cores];
    assert_eq!(amounts, [Amount::Fixed(10000), Amount::Part(0.5), Amount::Fixed(4), Amount::Part(0.25)]);
    assert_eq!((child.share_patience, child.minimum_patience), (Some(Duration::from_secs(20)), None));
    assert_eq!((layout.root.rules.max_running, child.max_running, layout.master_share()), (None, Some(7), 1.0));
}

#[test]
fn applications_go_where_the_rules_say() {
    assert_routes(&capacity(""), &[("ann", "", "root.default"), ("ann", "dev", "refused")]);
    let mapped = format!("{TREE} queue-mappings=u:%user:dev.%user,g:ops:web");
    let cases = [("ann", "default", "root.dev.ann"), ("bob:x,ops", "", "root.dev.web"), ("cy", "", "root.default")];
    assert_routes(&capacity(&mapped), &cases);
    assert_routes(&capacity(&mapped), &[("ann", "web", "root.dev.web"), ("ann", "absent", "refused")]);
    assert_routes(
        &capacity(&format!("{mapped} queue-mappings-override.enable=true")),
        &[("ann", "web", "root.dev.ann")],
    );

    let cases = [("a.b", "default", "root.a_dot_b"), ("root", "", "root.root"), ("ann", "x.y", "root.x.y")];
    assert_routes(&fair(""), &cases);
    assert_routes(&fair(""), &[("ann", "x..y", "refused"), ("ann", &"x.".repeat(99), "refused")]);
    let rules = r#"<queue name="ops" type="parent"/><queue name="web"/><queuePlacementPolicy>
        <rule name="specified" create="false"/>
        <rule name="nestedUserQueue"><rule name="primaryGroup" create="false"/></rule>
        <rule name="secondaryGroupExistingQueue"/><rule name="reject"/></queuePlacementPolicy>"#;
    let cases = [("ann", "web", "root.web"), ("ann:ops", "absent", "root.ops.ann"), ("ann:x,y,web", "", "root.web")];
    assert_routes(&fair(rules), &cases);
    assert_routes(&fair(rules), &[("ann:x", "", "refused")]);
}

#[test]
fn a_right_in_a_queue_holds_below_it() {
    let acls = format!(
        "{TREE} root.acl_submit_applications=_ root.dev.acl_submit_applications=_devs
         root.dev.web.acl_administer_queue=bob yarn.admin.acl=boss"
    );
    let rights =
        |layout: &Layout, who, path| [Right::Submit, Right::Administer].map(|it| layout.allows(&user(who), it, path));
    let layout = capacity(&acls);
    assert_eq!(rights(&layout, "ann:devs", "root.dev.web"), [true, false]);
    assert_eq!(rights(&layout, "devs", "root.dev.web"), [false, false]);
    assert_eq!(rights(&layout, "ann:devs", "root.default"), [false, false]);
    assert_eq!(rights(&layout, "bob", "root.dev.web"), [true, true]);
    assert_eq!(rights(&layout, "boss", "root.default"), [false, true]);
    assert_eq!(rights(&capacity(&format!("{acls} yarn.acl.enable=false")), "cy", "root.default"), [true, true]);
}

#[test]
fn a_setting_for_queues_is_refused_where_there_are_none() {
    assert!(load("root.acl_submit_applications=ann", None).unwrap_err().contains("root.queues to be set too"));
    assert!(load("yarn.scheduler.fair.sizebasedweight=true", None).unwrap_err().contains("does not support"));
}
