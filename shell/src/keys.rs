//! `tusk keys`: the reference of settings, from their declarations. `docs/keys.md` is what it prints.

use std::collections::BTreeSet;

use tusk_config::Declared;

const INTRODUCTION: &str = "\
# Configuration keys

`tusk keys` prints this page: the keys that tusk reads, with tusk's defaults. Sizes take the suffixes
`k`, `m`, `g` and `t`, and times `ms`, `s`, `m`, `h` and `d`. [Running a cluster](running.md#configuration) says where to
set them. Keys with a name of yours in them, and those of single examples, are on the page of their feature.";

/// By the start of their keys. The last takes the rest.
const SECTIONS: [(&str, &str); 5] =
    [("tusk.", "tusk's own"), ("dfs.", "HDFS"), ("yarn.", "YARN"), ("mapreduce.", "MapReduce"), ("", "Common")];

pub fn reference() -> String {
    let mut names = BTreeSet::from_iter(Declared::all().filter(|key| !key.description.is_empty()).map(|key| key.name));
    let sections = SECTIONS.map(|(prefix, title)| {
        let keys = names.extract_if(.., |name| name.starts_with(prefix)).filter_map(Declared::find);
        format!(
            "\n\n## {title}\n\n| Key | Default | Meaning |\n| --- | --- | --- |{}",
            String::from_iter(keys.map(row))
        )
    });
    format!("{INTRODUCTION}{}", sections.concat())
}

fn row(key: &Declared) -> String {
    let default = key.default.map(|value| format!("`{}`", value.replace('|', r"\|"))).unwrap_or_default();
    format!("\n| `{}` | {default} |{} |", key.name, key.description)
}
