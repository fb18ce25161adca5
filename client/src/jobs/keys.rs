//! Where jobs keep their files, and what of their configuration is hidden.

tusk_config::keys! {
    /// The folder that has `USER/.staging`, where a job's files lie while it runs. By default, that of the homes.
    pub STAGING_DIR: String = "yarn.app.mapreduce.am.staging-dir";
    /// Where masters leave their jobs' history. By default, `history/done_intermediate` in the staging folder if one is
    /// set, and else in `/tmp/hadoop-yarn/staging`.
    pub INTERMEDIATE_DIR: String = "mapreduce.jobhistory.intermediate-done-dir";
    /// Where the history server keeps jobs' history. By default, `history/done` beside the intermediate folder's default.
    pub DONE_DIR: String = "mapreduce.jobhistory.done-dir";
    /// Patterns, between commas or lines, for the names of the settings whose values are never shown.
    pub SENSITIVE_KEYS: String = "hadoop.security.sensitive-config-keys", default r"secret$,secret.*key$,password$,credential$,token$,ssl.keystore.pass$,oauth,fs.s3a.*(key|encryption.algorithm),fs.azure.account.key,fs.gs.(encryption|proxy|auth),hadoop.security.sensitive-config-keys";
}
