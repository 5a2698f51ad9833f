//! The source's types and their members.

use std::iter::successors;

use super::{
    DebugEncoding, DebugMember, DebugType, DebugTypeKind, LONGEST_CHAIN, linked, read, string,
};
use crate::{
    ffi::*,
    ir::{Call, Metadata},
};

const MEMBER: u32 = 0x0d;
const INHERITANCE: u32 = 0x1c;
/// Since DWARF 5, a static member has this tag.
const VARIABLE: u32 = 0x34;
const ENUMERATOR: u32 = 0x28;

impl<'ir> DebugType<'ir> {
    /// What kind of type it is.
    pub fn kind(self) -> DebugTypeKind {
        DebugTypeKind::of(self.0)
    }

    /// DWARF's number for its kind, which tells apart more than [`kind`](Self::kind) does.
    pub fn tag(self) -> u32 {
        read(self.0).tag
    }

    /// What the bits of a basic type mean.
    pub fn encoding(self) -> Option<DebugEncoding> {
        use DebugEncoding::*;
        Some(match read(self.0).encoding {
            0 => return None,
            0x02 => Boolean,
            0x03 => ComplexFloat,
            0x04 => Float,
            0x05 => Signed,
            0x06 => SignedChar,
            0x07 => Unsigned,
            0x08 => UnsignedChar,
            0x10 => Utf,
            _ => Other,
        })
    }

    /// Whether this unit only declares it.
    pub fn is_declaration(self) -> bool {
        read(self.0).is_declaration
    }

    /// Whether it is an array that is a SIMD vector.
    pub fn is_vector(self) -> bool {
        read(self.0).is_vector
    }

    /// Whether it is a Fortran array that may be associated with storage.
    pub fn is_associated(self) -> bool {
        read(self.0).is_associated
    }

    /// The mangled name that is the same for this type in every unit.
    pub fn identifier(self) -> Option<String> {
        Some(string(self.0, |node| node.linkage_name)).filter(|name| !name.is_empty())
    }

    /// The class that holds the vtable pointer of this one.
    pub fn vtable_holder(self) -> Option<Self> {
        linked(self.0, |node| node.vtable_holder).map(Self)
    }

    /// The name and value of each constant of an enumeration.
    pub fn enumerators(self) -> Vec<(String, i128)> {
        let own = self
            .elements(&[DebugTypeKind::Enum])
            .flatten()
            .filter(|it| read(*it).tag == ENUMERATOR);
        let value = |bits: PwBits| (u128::from(bits.high) << 64 | u128::from(bits.low)) as i128;
        own.map(|it| (string(it, |node| node.name), value(read(it).value))).collect()
    }

    /// The name and type of each template argument. That of a value argument is the value's type.
    pub fn template_arguments(self) -> Vec<(String, Option<Self>)> {
        let all =
            linked(self.0, |node| node.template_arguments).into_iter().flat_map(Metadata::operands);
        all.flatten()
            .map(|it| (string(it, |node| node.name), linked(it, |node| node.type_).map(Self)))
            .collect()
    }

    /// What it points to, names or qualifies, or the type of its elements. `void` is `None`.
    pub fn base(self) -> Option<Self> {
        linked(self.0, |node| node.type_).map(Self)
    }

    /// The type without its typedefs and qualifiers. `void` is `None`.
    pub fn stripped(self) -> Option<Self> {
        use DebugTypeKind::*;
        let mut chain = successors(Some(self), |ty| ty.base()).take(LONGEST_CHAIN);
        chain.find(|ty| !matches!(ty.kind(), Typedef | Const | Volatile | Restrict | Atomic))
    }

    /// Its size, unless that is zero or the debug info does not say.
    pub fn size_bits(self) -> Option<u64> {
        Some(read(self.stripped()?.0).size_bits).filter(|&bits| bits > 0)
    }

    /// The elements of a type of one of these kinds.
    fn elements(self, kinds: &[DebugTypeKind]) -> impl Iterator<Item = Option<Metadata<'ir>>> {
        let list = linked(self.0, |node| node.elements).filter(|_| kinds.contains(&self.kind()));
        list.into_iter().flat_map(Metadata::operands)
    }

    /// The fields and base classes of a struct, class or union. Static members and virtual bases
    /// have no fixed offset in the object, and are left out.
    pub fn members(self) -> Vec<DebugMember<'ir>> {
        self.all_members().into_iter().filter(|it| !it.is_static() && !it.is_virtual()).collect()
    }

    /// As [`members`](Self::members), with static members and virtual bases.
    pub fn all_members(self) -> Vec<DebugMember<'ir>> {
        let elements = self.elements(&[DebugTypeKind::Struct, DebugTypeKind::Union]);
        let types = elements.flatten().filter_map(Metadata::as_debug_type);
        types.filter(|it| it.is_member()).map(|it| DebugMember(it.0)).collect()
    }

    /// LLVM counts the members of a type among its types.
    pub(super) fn is_member(self) -> bool {
        matches!(self.tag(), MEMBER | INHERITANCE | VARIABLE)
    }

    /// The length of each dimension of an array, outermost first, where it is a known constant.
    pub fn dimensions(self) -> Vec<Option<u64>> {
        let ranges = self.elements(&[DebugTypeKind::Array]);
        ranges.map(|range| read(range?).count.try_into().ok()).collect()
    }

    /// The result and then the parameters of a function's type. `void` and `...` are `None`.
    pub fn signature(self) -> Vec<Option<Self>> {
        self.elements(&[DebugTypeKind::Function]).map(|ty| ty.map(Self)).collect()
    }
}

impl<'ir> DebugMember<'ir> {
    /// Its type.
    pub fn ty(self) -> Option<DebugType<'ir>> {
        linked(self.0, |node| node.type_).map(DebugType)
    }

    /// Where it starts in the object.
    pub fn offset_bits(self) -> u64 {
        read(self.0).offset_bits
    }

    /// The width of a bit-field, or else the size of its type.
    pub fn size_bits(self) -> Option<u64> {
        if self.is_bit_field() { Some(read(self.0).size_bits) } else { self.ty()?.size_bits() }
    }

    /// Whether it is a bit-field.
    pub fn is_bit_field(self) -> bool {
        read(self.0).is_bit_field
    }

    /// Whether it is a static member, which is no part of the object.
    pub fn is_static(self) -> bool {
        read(self.0).is_static
    }

    /// Whether it is a virtual base, whose offset is known only when the program runs.
    pub fn is_virtual(self) -> bool {
        read(self.0).is_virtual
    }

    /// Whether it is a base class, which has no name of its own.
    pub fn is_base_class(self) -> bool {
        read(self.0).tag == INHERITANCE
    }
}

impl<'ir> Metadata<'ir> {
    /// The type, if this is a `DIType`.
    pub fn as_debug_type(self) -> Option<DebugType<'ir>> {
        // SAFETY: the shim answers for any metadata.
        unsafe { pw_debug_is_type(self.raw()) }.then_some(DebugType(self))
    }
}

impl<'ir> Call<'ir> {
    /// The type that the source allocates with this call, from `!heapallocsite`.
    pub fn allocated_debug_type(self) -> Option<DebugType<'ir>> {
        self.metadata("heapallocsite")?.as_debug_type()
    }
}
