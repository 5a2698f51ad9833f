//! What is known of a value.

use std::ops::Range;

/// No object is larger than this.
pub const END: i64 = 1 << 62;

pub type ObjectId = u32;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Known {
    /// It comes from memory that was never written.
    Unset,
    /// An integer, a null pointer or the bits of a float, extended with zeros.
    Bits(u64),
    /// It may also have the type of an integer.
    Pointer(Pointer),
    /// As a pointer, this leads only to objects whose contents are not followed.
    Unknown,
}

pub const NULL: Known = Known::Bits(0);

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Pointer {
    pub object: ObjectId,
    pub may_be_null: bool,
    pub offset: Offset,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Offset {
    Exact(i64),
    /// Somewhere in the member array that has this position among the object's parts.
    Member(u32),
    Anywhere,
}

impl Known {
    pub fn start_of(object: ObjectId) -> Self {
        Self::Pointer(Pointer { object, may_be_null: false, offset: Offset::Exact(0) })
    }

    pub fn shifted(self, bytes: i64) -> Self {
        match self {
            Self::Pointer(mut pointer) => {
                if let Offset::Exact(offset) = pointer.offset {
                    let sum = offset.checked_add(bytes).filter(|sum| (-END..END).contains(sum));
                    let sum = sum.filter(|_| bytes == 0 || !pointer.may_be_null);
                    pointer.offset = sum.map_or(Offset::Anywhere, Offset::Exact);
                }
                Self::Pointer(pointer)
            }
            Self::Bits(bits) if bytes == 0 => Self::Bits(bits),
            _ => Self::Unknown,
        }
    }

    /// What is known of a value that is one of the two. It is `None` if that is nothing.
    pub fn join(self, other: Self) -> Option<Self> {
        match (self, other) {
            _ if self == other => Some(self),
            (Self::Pointer(a), Self::Pointer(b)) if a.object == b.object => {
                let offset = if a.offset == b.offset { a.offset } else { Offset::Anywhere };
                Some(Self::Pointer(Pointer {
                    may_be_null: a.may_be_null || b.may_be_null,
                    offset,
                    ..a
                }))
            }
            // To use a pointer that was never written is undefined.
            (pointer @ Self::Pointer(_), Self::Unset)
            | (Self::Unset, pointer @ Self::Pointer(_)) => Some(pointer),
            (Self::Pointer(pointer), NULL) | (NULL, Self::Pointer(pointer)) => {
                Some(Self::Pointer(Pointer { may_be_null: true, ..pointer }))
            }
            _ => None,
        }
    }
}

/// The bytes of an access at a known offset.
pub fn bytes_at(offset: i64, size: u64) -> Range<i64> {
    offset..offset.saturating_add_unsigned(size).min(END)
}
