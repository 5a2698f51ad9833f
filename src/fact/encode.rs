//! Turns a serde value into metadata. `docs/fact-format.md` defines the result.

use std::cell::Cell;

use serde::{
    Serialize,
    de::value::Error,
    ser::{self, Error as _},
};

use super::{MAX_DEPTH, MAX_VALUES, recent::Recent};
use crate::{
    ffi::PwInt,
    ir::{Constant, Metadata, Types},
};

/// A stored value; `None` is `null`.
pub(crate) type Stored<'ir> = Option<Metadata<'ir>>;

pub(crate) fn encode<'ir>(types: Types<'ir>, value: &impl Serialize) -> Result<Stored<'ir>, Error> {
    encode_with(types, None, value)
}

/// `numbers` remembers integers from one call to the next.
#[inline]
pub(super) fn encode_with<'ir>(
    types: Types<'ir>,
    numbers: Option<&Recent<'ir>>,
    value: &impl Serialize,
) -> Result<Stored<'ir>, Error> {
    value.serialize(Encoder { types, numbers, limits: Limits { depth: 0, values: &Cell::new(0) } })
}

/// Writer and reader count alike, so whatever was written can be read.
#[derive(Clone, Copy)]
pub(super) struct Limits<'a> {
    pub depth: usize,
    pub values: &'a Cell<usize>,
}

impl Limits<'_> {
    pub fn nested(self) -> Result<Self, Error> {
        if self.depth == MAX_DEPTH {
            return Err(Error::custom(format!(
                "it is cyclic or nests deeper than {MAX_DEPTH} levels"
            )));
        }
        Ok(Self { depth: self.depth + 1, ..self })
    }

    pub fn count(self, values: usize) -> Result<(), Error> {
        self.values.set(self.values.get() + values);
        if self.values.get() > MAX_VALUES {
            return Err(Error::custom(format!("it holds more than {MAX_VALUES} values")));
        }
        Ok(())
    }
}

#[derive(Clone, Copy)]
struct Encoder<'a, 'ir> {
    types: Types<'ir>,
    numbers: Option<&'a Recent<'ir>>,
    limits: Limits<'a>,
}

impl<'a, 'ir> Encoder<'a, 'ir> {
    fn constant(self, constant: Constant<'ir>) -> Result<Stored<'ir>, Error> {
        Ok(Some(self.types.metadata_constant(constant)))
    }

    fn open(self, tag: &str) -> Result<Node<'a, 'ir>, Error> {
        let inner = Self { limits: self.limits.nested()?, ..self };
        let mut operands: Vec<Stored<'ir>> = Vec::with_capacity(16);
        operands.push(Some(self.types.metadata_string(tag)));
        Ok(Node { inner, operands, variant: None })
    }

    /// The fields of an enum's variant, inside a map from its name.
    fn open_variant(self, name: &str, tag: &str) -> Result<Node<'a, 'ir>, Error> {
        let mut variant = self.open("map")?;
        variant.push(name)?;
        variant.inner.limits.count(1)?;
        Ok(Node { variant: Some(variant.operands), ..variant.inner.open(tag)? })
    }
}

struct Node<'a, 'ir> {
    inner: Encoder<'a, 'ir>,
    operands: Vec<Stored<'ir>>,
    variant: Option<Vec<Stored<'ir>>>,
}

impl<'ir> Node<'_, 'ir> {
    fn push(&mut self, value: &(impl Serialize + ?Sized)) -> Result<(), Error> {
        self.inner.limits.count(1)?;
        self.operands.push(value.serialize(self.inner)?);
        Ok(())
    }

    fn close(self) -> Result<Stored<'ir>, Error> {
        let node = Some(self.inner.types.global_tuple(&self.operands));
        let Some(mut variant) = self.variant else { return Ok(node) };
        variant.push(node);
        Ok(Some(self.inner.types.global_tuple(&variant)))
    }
}

macro_rules! small_integers {
    ($($method:ident $int:ty,)*) => {
        $(fn $method(self, value: $int) -> Result<Self::Ok, Error> {
            self.serialize_i128(value.into())
        })*
    };
}

impl<'a, 'ir> ser::Serializer for Encoder<'a, 'ir> {
    type Ok = Stored<'ir>;
    type Error = Error;
    type SerializeSeq = Node<'a, 'ir>;
    type SerializeTuple = Node<'a, 'ir>;
    type SerializeTupleStruct = Node<'a, 'ir>;
    type SerializeTupleVariant = Node<'a, 'ir>;
    type SerializeMap = Node<'a, 'ir>;
    type SerializeStruct = Node<'a, 'ir>;
    type SerializeStructVariant = Node<'a, 'ir>;

    small_integers! {
        serialize_i8 i8, serialize_i16 i16, serialize_i32 i32, serialize_i64 i64,
        serialize_u8 u8, serialize_u16 u16, serialize_u32 u32, serialize_u64 u64,
    }

    #[inline]
    fn serialize_i128(self, value: i128) -> Result<Self::Ok, Error> {
        match i64::try_from(value) {
            Ok(small) => {
                let make = || self.types.metadata_i64(small);
                Ok(Some(self.numbers.map_or_else(make, |known| known.get(small as u64, make))))
            }
            Err(_) => self.constant(self.types.wide_int(PwInt::signed(value, 128))),
        }
    }

    fn serialize_u128(self, value: u128) -> Result<Self::Ok, Error> {
        match i128::try_from(value) {
            Ok(value) => self.serialize_i128(value),
            Err(_) => self.constant(self.types.wide_int(PwInt::unsigned(value, 129))),
        }
    }

    fn serialize_bool(self, value: bool) -> Result<Self::Ok, Error> {
        self.constant(self.types.const_bool(value))
    }

    fn serialize_f32(self, value: f32) -> Result<Self::Ok, Error> {
        self.constant(self.types.float_from_bits(32, value.to_bits().into()))
    }

    fn serialize_f64(self, value: f64) -> Result<Self::Ok, Error> {
        self.constant(self.types.float_from_bits(64, value.to_bits()))
    }

    fn serialize_char(self, value: char) -> Result<Self::Ok, Error> {
        self.serialize_str(value.encode_utf8(&mut [0; 4]))
    }

    fn serialize_str(self, value: &str) -> Result<Self::Ok, Error> {
        Ok(Some(self.types.metadata_string(value)))
    }

    fn serialize_bytes(self, value: &[u8]) -> Result<Self::Ok, Error> {
        let mut node = self.open("bytes")?;
        self.limits.count(1)?;
        node.operands.push(Some(self.types.metadata_string(value)));
        node.close()
    }

    fn serialize_none(self) -> Result<Self::Ok, Error> {
        Ok(None)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<Self::Ok, Error> {
        // Counted as a level even where no node results, or `struct S(Option<Box<S>>)` could
        // overflow the stack.
        let mut node = self.open("some")?;
        node.push(value)?;
        match node.operands[1] {
            Some(inner) if super::decode::tag(inner) != Some(b"some") => Ok(Some(inner)),
            _ => node.close(),
        }
    }

    fn serialize_unit(self) -> Result<Self::Ok, Error> {
        Ok(None)
    }

    fn serialize_unit_struct(self, _: &str) -> Result<Self::Ok, Error> {
        Ok(None)
    }

    fn serialize_unit_variant(self, _: &str, _: u32, variant: &str) -> Result<Self::Ok, Error> {
        self.serialize_str(variant)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        _: &str,
        value: &T,
    ) -> Result<Self::Ok, Error> {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &str,
        _: u32,
        variant: &str,
        value: &T,
    ) -> Result<Self::Ok, Error> {
        let mut node = self.open("map")?;
        node.push(variant)?;
        node.push(value)?;
        node.close()
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Node<'a, 'ir>, Error> {
        self.open("list")
    }

    fn serialize_tuple(self, _: usize) -> Result<Node<'a, 'ir>, Error> {
        self.open("list")
    }

    fn serialize_tuple_struct(self, _: &str, _: usize) -> Result<Node<'a, 'ir>, Error> {
        self.open("list")
    }

    fn serialize_tuple_variant(
        self,
        _: &str,
        _: u32,
        variant: &str,
        _: usize,
    ) -> Result<Node<'a, 'ir>, Error> {
        self.open_variant(variant, "list")
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Node<'a, 'ir>, Error> {
        self.open("map")
    }

    fn serialize_struct(self, _: &str, _: usize) -> Result<Node<'a, 'ir>, Error> {
        self.open("map")
    }

    fn serialize_struct_variant(
        self,
        _: &str,
        _: u32,
        variant: &str,
        _: usize,
    ) -> Result<Node<'a, 'ir>, Error> {
        self.open_variant(variant, "map")
    }
}

/// Each of serde's compound serializers pushes its methods' arguments in order.
macro_rules! compounds {
    ($($compound:ident { $($method:ident($($key:ident)?))* })*) => {
        $(impl<'ir> ser::$compound for Node<'_, 'ir> {
            type Ok = Stored<'ir>;
            type Error = Error;

            $(fn $method<T: Serialize + ?Sized>(&mut self, $($key: &'static str,)? value: &T) -> Result<(), Error> {
                $(self.push($key)?;)?
                self.push(value)
            })*

            fn end(self) -> Result<Self::Ok, Error> {
                self.close()
            }
        })*
    };
}

compounds! {
    SerializeSeq { serialize_element() }
    SerializeTuple { serialize_element() }
    SerializeTupleStruct { serialize_field() }
    SerializeTupleVariant { serialize_field() }
    SerializeMap { serialize_key() serialize_value() }
    SerializeStruct { serialize_field(key) }
    SerializeStructVariant { serialize_field(key) }
}
