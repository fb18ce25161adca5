//! Reads the events of a `.jhist` file, in either of its encodings, as plain JSON.
//!
//! The file is a line with `Avro-Binary` or `Avro-Json`, a line with the Avro schema of an event, and then the events.

use std::collections::HashMap;
use std::io::{self, BufRead};

use serde::Deserialize;
use serde_json::{Deserializer, Map, Value};
use tusk_protocol::net::malformed;

const MAX_DEPTH: usize = 16;
/// A schema can describe values that take no bytes, so a short file could otherwise hold any number of them.
const MAX_VALUES_PER_BYTE: usize = 8;

/// As much of Avro as Hadoop's events use.
#[derive(Deserialize)]
#[serde(untagged)]
enum Schema {
    Named(String),
    Union(Vec<Schema>),
    Defined(Box<Definition>),
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
enum Definition {
    Record { name: String, fields: Vec<Field> },
    Enum { symbols: Vec<String> },
    Array { items: Schema },
    Map { values: Schema },
}

#[derive(Deserialize)]
struct Field {
    name: String,
    #[serde(rename = "type")]
    schema: Schema,
}

pub fn read(mut file: &[u8], mut each: impl FnMut(Value) -> io::Result<()>) -> io::Result<()> {
    let (mut encoding, mut schema) = Default::default();
    file.read_line(&mut encoding)?;
    file.read_line(&mut schema)?;
    match encoding.trim_end() {
        "Avro-Json" => Deserializer::from_slice(file).into_iter().try_for_each(|event| each(without_unions(event?))),
        "Avro-Binary" => {
            let schema = serde_json::from_str(&schema)?;
            let mut decoder = Decoder { values_left: file.len() * MAX_VALUES_PER_BYTE, file, records: HashMap::new() };
            decoder.learn(&schema);
            while !decoder.file.is_empty() {
                each(decoder.value(&schema, 0)?)?;
            }
            Ok(())
        }
        _ => Err(malformed("it does not start as a .jhist file does")),
    }
}

/// Avro's JSON wraps the value of a union in an object that names its type.
fn without_unions(value: Value) -> Value {
    let is_type = |name: &String| name == "string" || name.starts_with("org.apache.");
    match value {
        Value::Object(union) if union.len() == 1 && union.keys().all(is_type) => {
            union.into_values().next().map(without_unions).unwrap_or_default()
        }
        Value::Object(fields) => fields.into_iter().map(|(name, field)| (name, without_unions(field))).collect(),
        other => other,
    }
}

struct Decoder<'a> {
    file: &'a [u8],
    values_left: usize,
    /// A record is defined where it is first used, and only named afterwards.
    records: HashMap<&'a str, &'a Schema>,
}

impl<'a> Decoder<'a> {
    fn learn(&mut self, schema: &'a Schema) {
        match schema {
            Schema::Named(_) => {}
            Schema::Union(branches) => branches.iter().for_each(|branch| self.learn(branch)),
            Schema::Defined(definition) => match &**definition {
                Definition::Record { name, fields } => {
                    self.records.insert(name, schema);
                    fields.iter().for_each(|field| self.learn(&field.schema));
                }
                Definition::Array { items: inner } | Definition::Map { values: inner } => self.learn(inner),
                Definition::Enum { .. } => {}
            },
        }
    }

    fn value(&mut self, schema: &Schema, depth: usize) -> io::Result<Value> {
        let values_left = self.values_left.checked_sub(1).filter(|_| depth < MAX_DEPTH);
        self.values_left = values_left.ok_or_else(|| malformed("its events are too many or too deep"))?;
        match schema {
            Schema::Named(name) => self.named(name, depth + 1),
            Schema::Union(branches) => self.choice(branches).and_then(|branch| self.value(branch, depth + 1)),
            Schema::Defined(definition) => self.defined(definition, depth + 1),
        }
    }

    fn named(&mut self, name: &str, depth: usize) -> io::Result<Value> {
        Ok(match name {
            "null" => Value::Null,
            "boolean" => (self.number()? != 0).into(),
            "int" | "long" => self.number()?.into(),
            "string" => self.text()?.into(),
            _ => {
                let record = self.records.get(name).ok_or_else(|| malformed(format!("it has the type {name:?}")))?;
                self.value(record, depth)?
            }
        })
    }

    fn defined(&mut self, definition: &Definition, depth: usize) -> io::Result<Value> {
        Ok(match definition {
            Definition::Record { fields, .. } => {
                let field = |field: &Field| Ok((field.name.clone(), self.value(&field.schema, depth)?));
                fields.iter().map(field).collect::<io::Result<Map<_, _>>>()?.into()
            }
            Definition::Enum { symbols } => self.choice(symbols)?.as_str().into(),
            Definition::Array { items } => self.blocks(|this| this.value(items, depth))?.into(),
            Definition::Map { values } => {
                self.blocks(|this| Ok((this.text()?, this.value(values, depth)?)))?.into_iter().collect()
            }
        })
    }

    /// Each block has a count and so many items, and the last has none.
    fn blocks<T>(&mut self, item: impl Fn(&mut Self) -> io::Result<T>) -> io::Result<Vec<T>> {
        let mut items = Vec::new();
        while let count @ 1.. = self.count()? {
            (0..count).try_for_each(|_| item(self).map(|item| items.push(item)))?;
        }
        Ok(items)
    }

    fn choice<'b, T>(&mut self, options: &'b [T]) -> io::Result<&'b T> {
        options.get(self.count()?).ok_or_else(|| malformed("a value is none of those that its type allows"))
    }

    fn text(&mut self) -> io::Result<String> {
        let len = self.count()?;
        Ok(String::from_utf8_lossy(self.file.split_off(..len).ok_or(io::ErrorKind::UnexpectedEof)?).into_owned())
    }

    fn count(&mut self) -> io::Result<usize> {
        self.number()?.try_into().map_err(malformed)
    }

    /// A varint in zigzag order: 0, -1, 1, -2 and so on.
    fn number(&mut self) -> io::Result<i64> {
        let zigzag = prost::encoding::decode_varint(&mut self.file).map_err(malformed)?;
        Ok((zigzag >> 1) as i64 ^ -((zigzag & 1) as i64))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn events(encoding: &str, schema: &Value, body: &[u8]) -> io::Result<Vec<Value>> {
        let (file, mut events) = ([format!("Avro-{encoding}\n{schema}\n").as_bytes(), body].concat(), Vec::new());
        read(&file, |event| {
            events.push(event);
            Ok(())
        })?;
        Ok(events)
    }

    fn record(name: &str, fields: &[(&str, Value)]) -> Value {
        let fields = Vec::from_iter(fields.iter().map(|(name, schema)| json!({"name": name, "type": schema})));
        json!({"type": "record", "name": name, "fields": fields})
    }

    #[test]
    fn both_encodings_give_the_same_and_neither_may_be_cut_short() {
        let inner = record("Inner", &[("numbers", json!({"type": "array", "items": "long"}))]);
        let fields = [
            ("kind", json!({"type": "enum", "name": "Kind", "symbols": ["A", "B"]})),
            ("first", json!(["null", inner])),
            ("second", json!(["null", "Inner"])),
            ("flags", json!({"type": "map", "values": "boolean"})),
        ];
        let binary = b"\x02\x00\x02\x04\x01\x80\x01\x00\x02\x02k\x01\x00";
        let text = br#"{"kind":"B","first":null,"second":{"org.apache.Inner":{"numbers":[-1,64]}},"flags":{"k":true}}"#;
        let expected = json!({"kind": "B", "first": null, "second": {"numbers": [-1, 64]}, "flags": {"k": true}});
        let schema = record("Event", &fields);
        for (encoding, body) in [("Binary", &binary[..]), ("Json", text)] {
            assert_eq!(events(encoding, &schema, &body.repeat(2)).unwrap(), [expected.clone(), expected.clone()]);
            assert!((1..body.len()).all(|len| events(encoding, &schema, &body[..len]).is_err()));
        }
    }

    #[test]
    fn values_without_end_are_refused() {
        let nulls = json!({"type": "array", "items": "null"});
        for schema in [json!("null"), nulls, record("Loop", &[("next", json!("Loop"))])] {
            assert!(events("Binary", &schema, b"\xfe\xff\xff\xff\xff\x7f").is_err(), "{schema}");
        }
    }
}
