//! An XML file as a tree of elements, whose errors name their line.

use std::ops::Range;
use std::path::{Path, PathBuf};

use quick_xml::Reader;
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};

use crate::{ConfigError, read_text};

const MAX_ELEMENT_DEPTH: usize = 16;

pub struct Document {
    file: PathBuf,
    text: String,
    /// The elements at the top level.
    pub(crate) roots: Vec<Element>,
}

impl Document {
    pub fn read(file: &Path) -> Result<Self, ConfigError> {
        Self::parse(file, read_text(file)?)
    }

    pub(crate) fn parse(file: &Path, text: String) -> Result<Self, ConfigError> {
        let (mut reader, mut top) = (Reader::from_str(&text), Element::default());
        reader.config_mut().expand_empty_elements = true;
        let content = top.read_content(&mut reader, 0).map_err(|problem| (reader.buffer_position() as usize, problem));
        let document = Self { file: file.into(), text, roots: top.children };
        content.map_err(|(offset, problem)| document.error_at(offset, problem))?;
        if !top.text.trim().is_empty() {
            return Err(document.error_at(0, "there is text outside any element; this must be an XML file"));
        }
        Ok(document)
    }

    /// The one element at the top level, which must have this name.
    pub fn root(&self, name: &str) -> Result<&Element, ConfigError> {
        match &self.roots[..] {
            [root] if root.name == name => Ok(root),
            _ => Err(self.error_at(0, format!("everything must be inside one <{name}>"))),
        }
    }

    pub fn error(&self, element: &Element, problem: impl ToString) -> ConfigError {
        self.error_at(element.span.start, problem)
    }

    pub fn unsupported(&self, element: &Element) -> ConfigError {
        self.error(element, format!("tusk does not support <{}> here", element.name))
    }

    pub(crate) fn error_at(&self, offset: usize, problem: impl ToString) -> ConfigError {
        let line = 1 + self.text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
        ConfigError::Syntax { file: self.file.clone(), line, problem: problem.to_string() }
    }
}

/// An XML element.
#[derive(Default)]
pub struct Element {
    pub name: String,
    /// Where it is in the file, with its tags.
    pub(crate) span: Range<usize>,
    pub text: String,
    pub children: Vec<Element>,
    pub attributes: Vec<(String, String)>,
}

impl Element {
    pub fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    fn open(tag: &BytesStart) -> Result<Self, String> {
        let mut attributes = Vec::new();
        for attribute in tag.attributes() {
            let attribute = attribute.map_err(|error| error.to_string())?;
            let value = unescape(&attribute.value).map_err(|error| error.to_string())?;
            attributes.push((attribute.key.as_ref().to_owned(), value.into_owned()));
        }
        Ok(Self { name: tag.local_name().as_ref().to_owned(), attributes, ..Self::default() })
    }

    fn read_content(&mut self, reader: &mut Reader<&[u8]>, depth: usize) -> Result<(), String> {
        loop {
            let start = reader.buffer_position() as usize;
            match reader.read_event().map_err(|error| error.to_string())? {
                Event::Start(_) if depth == MAX_ELEMENT_DEPTH => return Err("elements are nested too deeply".into()),
                Event::Start(tag) => {
                    let mut child = Self::open(&tag)?;
                    child.read_content(reader, depth + 1)?;
                    child.span = start..reader.buffer_position() as usize;
                    self.children.push(child);
                }
                Event::Text(text) => self.text.push_str(&text.xml10_content()),
                Event::CData(text) => self.text.push_str(&text.xml10_content()),
                Event::GeneralRef(name) => {
                    let reference = format!("&{};", name.xml10_content());
                    self.text.push_str(&unescape(&reference).map_err(|_| format!("{reference} is not known"))?);
                }
                Event::Eof if depth > 0 => return Err(format!("<{}> is never closed", self.name)),
                Event::End(_) | Event::Eof => return Ok(()),
                _ => {}
            }
        }
    }
}
