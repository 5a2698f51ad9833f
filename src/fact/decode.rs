//! Turns metadata back into a serde value. Any metadata may come in, so all of it is checked.

use std::cell::Cell;

use serde::{
    de::{
        self, DeserializeOwned, Error as _, IntoDeserializer, Visitor,
        value::{Error, MapAccessDeserializer, MapDeserializer, SeqDeserializer},
    },
    forward_to_deserialize_any,
};

use super::encode::{Limits, Stored};
use crate::ir::{Constant, Metadata};

pub(crate) fn decode<T: DeserializeOwned>(value: Stored<'_>) -> Result<T, Error> {
    T::deserialize(Decoder {
        value,
        in_macro: false,
        limits: Limits { depth: 0, values: &Cell::new(0) },
    })
}

/// The string that a node starts with.
pub(super) fn tag(node: Metadata<'_>) -> Option<&[u8]> {
    node.operands().next().filter(|_| node.is_tuple())??.as_bytes()
}

#[derive(Clone, Copy)]
struct Decoder<'a, 'ir> {
    value: Stored<'ir>,
    limits: Limits<'a>,
    /// It is one of a macro's arguments, where C's `true` is 1.
    in_macro: bool,
}

impl<'a, 'ir> Decoder<'a, 'ir> {
    fn tag(self) -> Option<&'ir [u8]> {
        tag(self.value?)
    }

    /// The operands after the tag.
    fn items(self) -> Result<Vec<Self>, Error> {
        let operands = self.value.into_iter().flat_map(|node| node.operands().skip(1));
        let limits = self.limits.nested()?;
        limits.count(self.value.map_or(0, |node| node.operands().len() - 1))?;
        let in_macro = self.tag() == Some(b"args");
        Ok(operands.map(|value| Self { value, limits, in_macro }).collect())
    }

    fn only_item(self) -> Result<Self, Error> {
        match self.items()?[..] {
            [item] => Ok(item),
            ref items => Err(Error::invalid_length(items.len(), &"one value")),
        }
    }

    fn pairs<'de>(
        self,
    ) -> Result<MapDeserializer<'de, std::vec::IntoIter<(Self, Self)>, Error>, Error> {
        let items = self.items()?;
        if items.len() % 2 != 0 {
            return Err(Error::custom("a map has a key without a value"));
        }
        let pairs: Vec<(Self, Self)> = items.chunks(2).map(|pair| (pair[0], pair[1])).collect();
        Ok(MapDeserializer::new(pairs.into_iter()))
    }

    fn list<'de, V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        de::Deserializer::deserialize_any(SeqDeserializer::new(self.items()?.into_iter()), visitor)
    }

    /// A macro's arguments fill a struct or list even when there is only one, or none.
    fn compound<'de, V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.tag() {
            Some(b"args") => self.list(visitor),
            _ => de::Deserializer::deserialize_any(self, visitor),
        }
    }
}

fn number<'de, V: Visitor<'de>>(constant: Constant<'_>, visitor: V) -> Result<V::Value, Error> {
    match constant.float_bits() {
        Some((32, bits)) => return visitor.visit_f32(f32::from_bits(bits as u32)),
        Some((_, bits)) => return visitor.visit_f64(f64::from_bits(bits)),
        None => {}
    }
    let unknown = || Error::custom(format!("`{constant}` is no number that a fact can hold"));
    let int = constant.wide_int().ok_or_else(unknown)?;
    match int.to_i128() {
        Some(value) if int.bits == 1 => visitor.visit_bool(value != 0),
        Some(value) => match (u64::try_from(value), i64::try_from(value)) {
            (Ok(value), _) => visitor.visit_u64(value),
            (_, Ok(value)) => visitor.visit_i64(value),
            _ => visitor.visit_i128(value),
        },
        None => visitor.visit_u128(int.zero_extended().ok_or_else(unknown)?),
    }
}

impl<'de> IntoDeserializer<'de, Error> for Decoder<'_, '_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'de> de::Deserializer<'de> for Decoder<'_, '_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let Some(value) = self.value else { return visitor.visit_unit() };
        if let Some(constant) = value.as_constant() {
            return number(constant, visitor);
        }
        if let Some(bytes) = value.as_bytes() {
            return match str::from_utf8(bytes) {
                Ok(text) => visitor.visit_str(text),
                Err(_) => visitor.visit_bytes(bytes),
            };
        }
        match (self.tag(), value.operands().len()) {
            (Some(b"args"), 1) => visitor.visit_unit(),
            (Some(b"args"), 2) => self.only_item()?.deserialize_any(visitor),
            (Some(b"list" | b"args"), _) => self.list(visitor),
            (Some(b"map"), _) => self.pairs()?.deserialize_any(visitor),
            (Some(b"some"), _) => visitor.visit_some(self.only_item()?),
            (Some(b"bytes"), _) => match self.only_item()?.value.and_then(Metadata::as_bytes) {
                Some(bytes) => visitor.visit_bytes(bytes),
                None => Err(Error::custom("a `bytes` node holds no string")),
            },
            _ => Err(Error::custom(
                "a node starts with none of `list`, `map`, `some`, `bytes` and `args`",
            )),
        }
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.value.and_then(|value| value.as_constant()?.as_int()) {
            Some(bit @ (0 | 1)) if self.in_macro => visitor.visit_bool(bit == 1),
            _ if self.tag() == Some(b"args") => self.only_item()?.deserialize_bool(visitor),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match (self.value, self.tag()) {
            (None, _) => visitor.visit_none(),
            (Some(node), Some(b"args")) if node.operands().len() == 1 => visitor.visit_none(),
            (_, Some(b"some")) => visitor.visit_some(self.only_item()?),
            _ => visitor.visit_some(Self { limits: self.limits.nested()?, ..self }),
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        match (self.value.and_then(Metadata::as_str), self.tag()) {
            (Some(variant), _) => visitor.visit_enum(variant.into_deserializer()),
            (_, Some(b"args")) => self.only_item()?.deserialize_enum(name, variants, visitor),
            (_, Some(b"map")) if self.value.is_some_and(|map| map.operands().len() == 3) => {
                visitor.visit_enum(MapAccessDeserializer::new(self.pairs()?))
            }
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.compound(visitor)
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value, Error> {
        self.compound(visitor)
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &str,
        _: usize,
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.compound(visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.compound(visitor)
    }

    forward_to_deserialize_any! {
        i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf unit
        unit_struct map identifier ignored_any
    }
}
