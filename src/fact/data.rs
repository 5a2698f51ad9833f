//! A fact's value without its Rust type.

use std::fmt;

use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{MapAccess, SeqAccess, Visitor},
};

/// Any stored value. It prints as JSON.
#[derive(Clone, Debug, PartialEq)]
pub enum Data {
    /// `()`, `None`, or a fact with no fields.
    Null,
    /// A boolean.
    Bool(bool),
    /// An integer that fits an `i128`.
    Int(i128),
    /// A larger integer.
    Huge(u128),
    /// A floating-point number.
    Float(f64),
    /// A string, a character, or an enum's variant without fields.
    Text(String),
    /// Bytes.
    Bytes(Vec<u8>),
    /// A sequence or tuple.
    List(Vec<Data>),
    /// A map or struct, or an enum's variant with its fields.
    Map(Vec<(Data, Data)>),
}

/// Serializes in the forms that JSON has: a number that is not finite becomes text, and a map
/// whose keys are not all text or integers becomes a list of pairs.
impl Serialize for Data {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null => out.serialize_unit(),
            Self::Bool(value) => out.serialize_bool(*value),
            Self::Int(value) => out.serialize_i128(*value),
            Self::Huge(value) => out.serialize_u128(*value),
            Self::Float(value) if value.is_finite() => out.serialize_f64(*value),
            Self::Float(value) => out.collect_str(value),
            Self::Text(text) => out.serialize_str(text),
            Self::Bytes(bytes) => out.serialize_bytes(bytes),
            Self::List(items) => out.collect_seq(items),
            Self::Map(pairs) if pairs.iter().all(has_json_key) => {
                out.collect_map(pairs.iter().map(|(key, value)| (key, value)))
            }
            Self::Map(pairs) => out.collect_seq(pairs),
        }
    }
}

/// Prints what `serialize` gives as JSON. A JSON library would add seconds to each plugin's build.
impl fmt::Display for Data {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fn joined(items: impl Iterator<Item = String>) -> String {
            Vec::from_iter(items).join(",")
        }
        f.pad(&match self {
            Self::Null => "null".into(),
            Self::Bool(value) => value.to_string(),
            Self::Int(value) => value.to_string(),
            Self::Huge(value) => value.to_string(),
            Self::Float(value) if value.is_finite() => format!("{value:?}"),
            Self::Float(value) => quoted(&value.to_string()),
            Self::Text(text) => quoted(text),
            Self::Bytes(bytes) => format!("[{}]", joined(bytes.iter().map(u8::to_string))),
            Self::List(items) => format!("[{}]", joined(items.iter().map(Self::to_string))),
            Self::Map(pairs) if pairs.iter().all(has_json_key) => {
                let member = |(key, value): &(Data, Data)| match key {
                    Self::Int(key) => format!("\"{key}\":{value}"),
                    _ => format!("{key}:{value}"),
                };
                format!("{{{}}}", joined(pairs.iter().map(member)))
            }
            Self::Map(pairs) => {
                format!("[{}]", joined(pairs.iter().map(|(key, value)| format!("[{key},{value}]"))))
            }
        })
    }
}

fn has_json_key((key, _): &(Data, Data)) -> bool {
    matches!(key, Data::Text(_) | Data::Int(_))
}

fn quoted(text: &str) -> String {
    let mut json = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' | '\n' | '\r' | '\t' => json.extend(c.escape_default()),
            ..' ' => json += &format!("\\u{:04x}", u32::from(c)),
            _ => json.push(c),
        }
    }
    json + "\""
}

impl<'de> Deserialize<'de> for Data {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_any(AnyValue)
    }
}

struct AnyValue;

macro_rules! visit {
    ($($method:ident $from:ty => $variant:ident,)*) => {
        $(fn $method<E>(self, value: $from) -> Result<Data, E> {
            Ok(Data::$variant(value.into()))
        })*
    };
}

impl<'de> Visitor<'de> for AnyValue {
    type Value = Data;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any value")
    }

    visit! {
        visit_bool bool => Bool,
        visit_i64 i64 => Int,
        visit_u64 u64 => Int,
        visit_i128 i128 => Int,
        visit_f64 f64 => Float,
        visit_str &str => Text,
        visit_bytes &[u8] => Bytes,
    }

    fn visit_u128<E>(self, value: u128) -> Result<Data, E> {
        Ok(i128::try_from(value).map_or(Data::Huge(value), Data::Int))
    }

    fn visit_unit<E>(self) -> Result<Data, E> {
        Ok(Data::Null)
    }

    fn visit_some<D: Deserializer<'de>>(self, inner: D) -> Result<Data, D::Error> {
        Data::deserialize(inner)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Data, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose())
            .collect::<Result<_, _>>()
            .map(Data::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut pairs: A) -> Result<Data, A::Error> {
        std::iter::from_fn(|| pairs.next_entry().transpose())
            .collect::<Result<_, _>>()
            .map(Data::Map)
    }
}

#[cfg(test)]
mod tests {
    use super::Data;

    fn random(rng: &mut fastrand::Rng, depth: u32) -> Data {
        let length = rng.usize(..4);
        match rng.u8(..if depth == 0 { 6 } else { 8 }) {
            0 => rng.choice([Data::Null, Data::Bool(true), Data::Huge(u128::MAX)]).unwrap(),
            1 => Data::Int(rng.i128(..) >> rng.u32(..128)),
            2 => Data::Float(rng.choice([f64::NAN, f64::INFINITY, -0.0, 1.0, 0.1, 1e-7]).unwrap()),
            3 | 4 => Data::Text((0..length).map(|_| rng.char('\r'..'\u{100}')).collect()),
            5 => Data::Bytes((0..length).map(|_| rng.u8(..)).collect()),
            6 => Data::List((0..length).map(|_| random(rng, depth - 1)).collect()),
            _ => Data::Map((0..length).map(|_| (random(rng, 0), random(rng, depth - 1))).collect()),
        }
    }

    #[test]
    fn data_prints_the_json_that_it_serializes_to() {
        let rng = &mut fastrand::Rng::with_seed(0);
        for data in (0..2000).map(|_| random(rng, 3)) {
            assert_eq!(data.to_string(), serde_json::to_string(&data).unwrap());
        }
    }
}
