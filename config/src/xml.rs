//! The site file format:
//!
//! ```xml
//! <configuration>
//!   <property><name>dfs.replication</name><value>2</value><final>true</final></property>
//!   <xi:include href="more.xml"/>
//! </configuration>
//! ```

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use encoding_rs_io::DecodeReaderBytesBuilder;
use quick_xml::escape::partial_escape;

use crate::{ConfigError, Document, Element, renamed};

const MAX_FILE_BYTES: u64 = 16 << 20;
const MAX_INCLUDE_DEPTH: usize = 8;

pub struct Property {
    pub name: String,
    pub value: String,
    pub is_final: bool,
    pub file: Arc<Path>,
}

/// Reads a file that a person may have saved: UTF-8, or whatever its byte-order mark says.
pub fn read_text(file: &Path) -> Result<String, ConfigError> {
    let read = || {
        let source = File::open(file)?;
        if source.metadata()?.len() > MAX_FILE_BYTES {
            return Err(io::Error::other("it is larger than 16 MiB"));
        }
        decode_text(source.take(MAX_FILE_BYTES))
    };
    read().map_err(|source| ConfigError::Read { file: file.into(), source })
}

/// Text as editors save it: UTF-8, or UTF-16 with a byte-order mark.
pub fn decode_text(source: impl Read) -> io::Result<String> {
    io::read_to_string(DecodeReaderBytesBuilder::new().strip_bom(true).build(source))
}

pub fn read(file: &Path) -> Result<Vec<Property>, ConfigError> {
    let mut properties = Vec::new();
    read_into(file, 0, &mut properties)?;
    Ok(properties)
}

/// The properties of a file that a program wrote, and whose includes are not ours to follow.
pub fn read_plain(file: &Path, text: &str) -> Result<Vec<Property>, ConfigError> {
    let (document, shared_file) = (Document::parse(file, text.to_owned())?, Arc::from(file));
    let elements = document.root("configuration")?.children.iter().filter(|element| element.name == "property");
    let property = |element: &Element| element.to_property(&shared_file).map_err(|it| document.error(element, it));
    elements.map(property).filter_map(Result::transpose).collect()
}

fn read_into(file: &Path, includes: usize, properties: &mut Vec<Property>) -> Result<(), ConfigError> {
    let document = Document::read(file)?;
    if document.roots.is_empty() && includes == 0 {
        return Err(document.error_at(0, "there is no <configuration>; delete the file if it is meant to be empty"));
    }
    // An included file may be a bare list of properties.
    if let Some(stray) = document.roots.iter().find(|root| root.name != "configuration" && includes == 0) {
        return Err(document.error(stray, format!("<{}> must be inside <configuration>", stray.name)));
    }

    let shared_file = Arc::from(file);
    let mut pending: Vec<&Element> = document.roots.iter().rev().collect();
    while let Some(element) = pending.pop() {
        let fail = |problem: &str| document.error(element, problem);
        match element.name.as_str() {
            "configuration" | "fallback" => pending.extend(element.children.iter().rev()),
            "property" => properties.extend(element.to_property(&shared_file).map_err(|problem| fail(&problem))?),
            "include" if includes == MAX_INCLUDE_DEPTH => return Err(fail("files include each other without end")),
            "include" => {
                let href = element.field("href").ok_or_else(|| fail("<include> needs an href"))?;
                let included = file.with_file_name("").join(href.trim_start_matches("file://"));
                match element.children.iter().find(|child| child.name == "fallback") {
                    Some(fallback) if !included.exists() => pending.push(fallback),
                    _ => read_into(&included, includes + 1, properties)?,
                }
            }
            other => return Err(fail(&format!("expected <property>, not <{other}>"))),
        }
    }
    Ok(())
}

impl Element {
    /// Hadoop takes `<property name="a" value="b"/>` too.
    fn field(&self, name: &str) -> Option<&str> {
        let child = self.children.iter().find(|child| child.name == name).map(|child| child.text.as_str());
        child.or_else(|| self.attribute(name))
    }

    /// A property without a value sets nothing, as in Hadoop.
    fn to_property(&self, file: &Arc<Path>) -> Result<Option<Property>, String> {
        const FIELDS: [&str; 6] = ["name", "value", "final", "description", "source", "tag"];
        if let Some(stray) = self.children.iter().find(|child| !FIELDS.contains(&child.name.as_str())) {
            return Err(format!("a <property> holds <name> and <value>, not <{}>", stray.name));
        }
        if ["name", "value"].iter().any(|field| self.children.iter().filter(|child| child.name == *field).count() > 1) {
            return Err("a <property> holds one <name> and one <value>; give each setting its own".into());
        }
        let name = self.field("name").map(str::trim).filter(|name| !name.is_empty());
        let name = renamed::current(name.ok_or("this <property> has no <name>")?).to_owned();
        let is_final = self.field("final").is_some_and(|text| text.trim().eq_ignore_ascii_case("true"));
        Ok(self.field("value").map(|value| Property { name, value: value.to_owned(), is_final, file: file.clone() }))
    }
}

fn property(name: &str, value: &str) -> String {
    // A reader turns a bare carriage return into a line feed.
    let escape = |text| partial_escape(text).replace('\r', "&#13;");
    format!("<property><name>{}</name><value>{}</value></property>", escape(name), escape(value))
}

pub fn write<'a>(settings: impl Iterator<Item = (&'a str, &'a str)>) -> String {
    let properties: String = settings.map(|(name, value)| format!("  {}\n", property(name, value))).collect();
    format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<configuration>\n{properties}</configuration>\n")
}

/// The text of `file` with these settings changed or added, and all else in it, comments included, as it was.
pub fn edit(file: &Path, settings: &[(&str, &str)]) -> Result<String, ConfigError> {
    let mut text = if file.exists() { read_text(file)? } else { write([].into_iter()) };
    for &(name, value) in settings {
        let document = Document::parse(file, text.clone())?;
        let root = document.roots.last();
        let is_it =
            |element: &&Element| element.field("name").is_some_and(|found| renamed::current(found.trim()) == name);
        let end = root.and_then(|root| Some(root.span.start + text[root.span.clone()].rfind("</")?));
        match (root.and_then(|root| root.children.iter().rfind(is_it)), end) {
            (Some(old), _) => text.replace_range(old.span.clone(), &property(name, value)),
            (None, Some(end)) => text.insert_str(end, &format!("  {}\n", property(name, value))),
            (None, None) => text = write([(name, value)].into_iter()),
        }
    }
    // It was decoded, and is written as UTF-8.
    Ok(text.replacen("encoding=\"UTF-16\"", "encoding=\"UTF-8\"", 1))
}
