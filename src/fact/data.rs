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
        let is_key = |(key, _): &(Data, Data)| matches!(key, Self::Text(_) | Self::Int(_));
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
            Self::Map(pairs) if pairs.iter().all(is_key) => {
                out.collect_map(pairs.iter().map(|(key, value)| (key, value)))
            }
            Self::Map(pairs) => out.collect_seq(pairs),
        }
    }
}

impl fmt::Display for Data {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&serde_json::to_string(self).map_err(|_| fmt::Error)?)
    }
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
