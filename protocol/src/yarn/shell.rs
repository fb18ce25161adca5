//! Words for a container's command, which a NodeManager runs as `bash -c "COMMAND"` from a script.

/// A word that reaches the program as it is.
pub fn literal(word: &str) -> String {
    if word.is_empty() {
        return "''".into();
    }
    // Backslashes rather than quotes, since they also break up Hadoop's markers, such as `{{` and `<CPS>`.
    let escape = |c: char| match c {
        '\n' => "'\n'".into(),
        _ if !c.is_ascii() || c.is_ascii_alphanumeric() || "/._-=:,+@%".contains(c) => c.to_string(),
        _ => format!("\\{c}"),
    };
    escape_for_quotes(&word.chars().map(escape).collect::<String>())
}

/// The value of an environment variable, as one word.
pub fn variable(name: &str) -> String {
    escape_for_quotes(&format!("\"${name}\""))
}

/// Text that stays as it is between double quotes.
pub fn escape_for_quotes(text: &str) -> String {
    ["\\", "\"", "$", "`"].iter().fold(text.to_owned(), |text, special| text.replace(special, &format!("\\{special}")))
}

pub fn is_variable_name(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit()) && name.chars().all(is_name_char)
}

pub fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}
