//! A pass's parameters, `name<a=1;flag>`, as a serde type.

use serde::{
    de::{
        self, DeserializeOwned, Error as _, IntoDeserializer, Visitor,
        value::{Error as Mismatch, SeqDeserializer},
    },
    forward_to_deserialize_any,
};

use crate::{Error, Result};

/// Reads the words between a pass's `<` and `>` as a `T`.
///
/// A struct takes `key=value`, and for a `bool` also `key` and `no-key`. A `Vec` field takes its key
/// any number of times. Give optional fields `#[serde(default)]`. An unknown key is an error.
/// `Vec<String>` takes the words as they are.
///
/// ```
/// #[derive(serde::Deserialize, Default)]
/// #[serde(default)]
/// struct Options { depth: u32, verbose: bool }
///
/// let options: Options = passwright::parse_parameters(&["depth=3", "verbose"])?;
/// assert_eq!((options.depth, options.verbose), (3, true));
/// # Ok::<(), passwright::Error>(())
/// ```
pub fn parse_parameters<T: DeserializeOwned>(words: &[impl AsRef<str>]) -> Result<T> {
    let words: Vec<&str> = words.iter().map(AsRef::as_ref).collect();
    T::deserialize(Words(words)).map_err(|why| Error::Pipeline(why.to_string()))
}

/// The characters that pipeline text gives a meaning, and how a parameter spells each.
const ESCAPES: [(&str, &str); 7] = [
    ("%2C", ","),
    ("%28", "("),
    ("%29", ")"),
    ("%3B", ";"),
    ("%3C", "<"),
    ("%3E", ">"),
    ("%25", "%"),
];

pub(crate) const HOW_TO_ESCAPE: &str = "LLVM splits pipeline text at each `,`, `(` and `)`, so \
    in a parameter write them as `%2C`, `%28` and `%29`";

/// Any other `%` stands for itself.
pub(crate) fn unescape(word: &str) -> String {
    // `%25` comes last, so that the `%` which it gives starts no escape.
    ESCAPES.iter().fold(word.to_owned(), |word, (escape, plain)| word.replace(escape, plain))
}

/// Whether LLVM would split `text` within a pass's parameters.
pub(crate) fn splits_in_parameters(text: &str) -> bool {
    text.split([',', '(', ')']).any(|piece| piece.matches('<').count() > piece.matches('>').count())
}

/// Splits at each separator that is outside `<…>` and `(…)`.
pub(crate) fn split_outside_brackets(
    text: &str,
    is_separator: fn(char) -> bool,
) -> impl Iterator<Item = &str> {
    let mut depth: usize = 0;
    text.split(move |c: char| {
        match c {
            '<' | '(' => depth += 1,
            '>' | ')' => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth == 0 && is_separator(c)
    })
}

/// All of a pass's words, or all values of one key.
struct Words<'a>(Vec<&'a str>);

impl<'a> Words<'a> {
    fn only(&self) -> Result<&'a str, Mismatch> {
        match self.0[..] {
            [word] => Ok(word),
            _ => Err(Mismatch::custom(format!("expected one value, but got {}", self.0.len()))),
        }
    }
}

struct Fields<'a> {
    rest: std::vec::IntoIter<(&'static str, Words<'a>)>,
    current: Option<(&'static str, Words<'a>)>,
}

impl<'de> de::MapAccess<'de> for Fields<'_> {
    type Error = Mismatch;

    fn next_key_seed<K: de::DeserializeSeed<'de>>(
        &mut self,
        seed: K,
    ) -> Result<Option<K::Value>, Mismatch> {
        self.current = self.rest.next();
        self.current.as_ref().map(|(key, _)| seed.deserialize(key.into_deserializer())).transpose()
    }

    fn next_value_seed<V: de::DeserializeSeed<'de>>(
        &mut self,
        seed: V,
    ) -> Result<V::Value, Mismatch> {
        let (key, values) = self.current.take().ok_or_else(|| Mismatch::custom("no key"))?;
        seed.deserialize(values)
            .map_err(|why| Mismatch::custom(format!("parameter `{key}`: {why}")))
    }
}

impl<'de> IntoDeserializer<'de, Mismatch> for Words<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

macro_rules! parsed {
    ($($method:ident $visit:ident $ty:ty,)*) => {
        $(fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
            let word = self.only()?;
            let wrong = |_| Mismatch::custom(format!("`{word}` is no {}", stringify!($ty)));
            visitor.$visit(word.parse::<$ty>().map_err(wrong)?)
        })*
    };
}

impl<'de> de::Deserializer<'de> for Words<'_> {
    type Error = Mismatch;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        visitor.visit_str(self.only()?)
    }

    parsed! {
        deserialize_bool visit_bool bool, deserialize_f32 visit_f32 f32, deserialize_f64 visit_f64 f64,
        deserialize_i8 visit_i8 i8, deserialize_i16 visit_i16 i16, deserialize_i32 visit_i32 i32,
        deserialize_i64 visit_i64 i64, deserialize_i128 visit_i128 i128, deserialize_u8 visit_u8 u8,
        deserialize_u16 visit_u16 u16, deserialize_u32 visit_u32 u32, deserialize_u64 visit_u64 u64,
        deserialize_u128 visit_u128 u128,
    }

    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        match self.0.first() {
            Some(word) => {
                Err(Mismatch::custom(format!("unknown parameter `{word}`; it takes none")))
            }
            None => visitor.visit_unit(),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        if self.0.is_empty() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &str,
        visitor: V,
    ) -> Result<V::Value, Mismatch> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value, Mismatch> {
        visitor.visit_enum(self.only()?.into_deserializer())
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        SeqDeserializer::new(self.0.into_iter().map(|word| Words(vec![word])))
            .deserialize_any(visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        keys: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Mismatch> {
        let known = |key: &str| keys.iter().copied().find(|&known| known == key);
        let mut fields: Vec<(&'static str, Words<'_>)> = Vec::new();
        for word in self.0 {
            let (key, value) = match (word.split_once('='), word.strip_prefix("no-")) {
                (Some(pair), _) => pair,
                (None, Some(key)) if known(word).is_none() => (key, "false"),
                _ => (word, "true"),
            };
            let Some(key) = known(key) else {
                let takes = if keys.is_empty() { "none".to_owned() } else { keys.join(", ") };
                return Err(Mismatch::custom(format!(
                    "unknown parameter `{key}`; it takes {takes}"
                )));
            };
            match fields.iter_mut().find(|field| field.0 == key) {
                Some((_, values)) => values.0.push(value),
                None => fields.push((key, Words(vec![value]))),
            }
        }
        visitor.visit_map(Fields { rest: fields.into_iter(), current: None })
    }

    forward_to_deserialize_any! {
        char str string bytes byte_buf unit_struct tuple tuple_struct map identifier ignored_any
    }
}
