//! The bash script that starts a container.
//!
//! Hadoop puts variables and the command between double quotes unescaped, so the shell expands a variable once and a
//! command twice. Applications quote for exactly that, so this does the same.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use tusk_protocol::yarn::shell::{self, is_name_char};

/// The variable that stands in for `<ADD_OPENS>`, since the options depend on the node's Java.
pub const JAVA_OPTIONS: &str = "TUSK_JAVA_OPTIONS";

/// The script runs nothing until it reads a line, which gives its parent time to tether it.
const GATE: &str = "read -r _ || exit 1\nexec < /dev/null\n";

/// `variables` must have valid names.
pub fn script(variables: &BTreeMap<String, String>, command: &str, log_dir: &str) -> String {
    let quoted_log_dir = shell::escape_for_quotes(log_dir);
    let variables = variables.iter().map(|(name, value)| (name.as_str(), expand(value, &quoted_log_dir))).collect();
    let mut script = format!("{GATE}export JVM_PID=$$\n");
    let mut exported = BTreeSet::new();
    for name in BTreeMap::keys(&variables) {
        export(name, &variables, &mut exported, &mut script);
    }
    script + "exec /bin/bash -c \"" + &expand(command, &shell::literal(log_dir)) + "\"\n"
}

/// Exports a variable after those that it mentions.
fn export<'a>(
    name: &str,
    variables: &BTreeMap<&'a str, String>,
    exported: &mut BTreeSet<&'a str>,
    script: &mut String,
) {
    let Some((name, value)) = variables.get_key_value(name) else { return };
    if exported.insert(name) {
        mentions(value).for_each(|other| export(other, variables, exported, script));
        writeln!(script, "export {name}=\"{value}\"").expect("a String takes any text");
    }
}

fn mentions(value: &str) -> impl Iterator<Item = &str> {
    value.split('$').skip(1).filter_map(|rest| rest.trim_start_matches('{').split(|c| !is_name_char(c)).next())
}

/// Replaces Hadoop's portable markers.
fn expand(text: &str, log_dir: &str) -> String {
    let text = text.replace("<CPS>", ":").replace("{{", "$").replace("}}", "");
    text.replace("<ADD_OPENS>", &format!("${{{JAVA_OPTIONS}}}")).replace("<LOG_DIR>", log_dir)
}

#[cfg(test)]
mod tests {
    use std::io::Write;
    use std::process::{Command, Stdio};

    use super::*;

    fn run(variables: &[(&str, &str)], command: &str, log_dir: &str, gate: &str) -> String {
        let variables = variables.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect();
        let mut bash = Command::new("/bin/bash");
        bash.args(["-c", &script(&variables, command, log_dir)]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = bash.spawn().unwrap();
        child.stdin.take().unwrap().write_all(gate.as_bytes()).unwrap();
        String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap()
    }

    #[test]
    fn a_variable_follows_those_that_it_mentions() {
        let variables = [("A", "${B}<CPS>{{C}}$UNSET"), ("B", "$C/b"), ("C", "c"), ("X", "$Y"), ("Y", "y$X")];
        assert_eq!(run(&variables, "echo $A $X", "/logs", "\n"), "c/b:c y\n");
    }

    #[test]
    fn the_command_is_expanded_twice() {
        assert_eq!(run(&[], r"d=x; echo [$d] [\$d]", "/logs", "\n"), "[] [x]\n");
    }

    #[test]
    fn quoted_words_and_the_log_folder_stay_text() {
        let odd = "a b'c\"d$e`f`\\g;h*{{i}}<CPS>\nj!";
        let command =
            format!("printf [%s] {} <LOG_DIR> {} {}", shell::literal(odd), shell::variable("L"), shell::literal(""));
        assert_eq!(run(&[("L", "<LOG_DIR>")], &command, odd, "\n"), format!("[{odd}][{odd}][{odd}][]"));
    }

    #[test]
    fn nothing_runs_if_the_parent_dies_first() {
        assert_eq!(run(&[], "echo ran", "/logs", ""), "");
    }
}
