//! What `tusk up` puts in its configuration for Java's clients and masters, whose own defaults do not suit it.

pub const SETTINGS: [(&str, &str); 12] = [
    // Containers are on the submitter's machine, so they can use its jars. Each JVM fills in the variable.
    ("yarn.application.classpath", "{{HADOOP_CONF_DIR}},${java.class.path}"),
    ("yarn.nodemanager.admin-env.HADOOP_CONF_DIR", "${tusk.up.dir}/conf"),
    ("mapreduce.framework.name", "yarn"),
    // Staging goes in the homes. Under /tmp, the first job's private folders would shut all other users out.
    ("dfs.user.home.dir.prefix", "/user"),
    ("yarn.app.mapreduce.am.staging-dir", "${dfs.user.home.dir.prefix}"),
    ("mapreduce.jobhistory.intermediate-done-dir", "/tmp/hadoop-yarn/staging/history/done_intermediate"),
    ("mapreduce.jobhistory.done-dir", "/tmp/hadoop-yarn/staging/history/done"),
    // tusk answers at once and for next to nothing, so there is no need to wait seconds between questions.
    ("mapreduce.client.completion.pollinterval", "100"),
    ("mapreduce.client.progressmonitor.pollinterval", "100"),
    ("yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms", "100"),
    ("yarn.resourcemanager.connect.retry-interval.ms", "1000"),
    // A NodeManager keeps nothing across a restart, and a master reruns no lost task until it has given up on its node.
    ("yarn.client.nodemanager-connect.max-wait-ms", "1"),
];

/// Without `log4j.properties`, a job's client shows no progress.
pub const LOG4J: &str = "\
# How Java's clients log.
hadoop.root.logger=INFO,console
log4j.rootLogger=${hadoop.root.logger}
log4j.appender.console=org.apache.log4j.ConsoleAppender
log4j.appender.console.target=System.err
log4j.appender.console.layout=org.apache.log4j.PatternLayout
log4j.appender.console.layout.ConversionPattern=%d %p %c{2}: %m%n
";
