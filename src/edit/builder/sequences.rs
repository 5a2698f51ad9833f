//! The builder's methods that make several instructions.

use rustc_hash::FxHashMap;

use super::Builder;
use crate::{Edit, Result, error::require, ir::*};

impl<'ir> Builder<'_, 'ir> {
    /// A [copy](Self::clone_of) of each instruction, in order. Where one of the originals uses an
    /// earlier one, its copy uses the earlier copy.
    #[track_caller]
    pub fn clones_of(&mut self, originals: &[Inst<'ir>]) -> Result<Vec<Inst<'ir>>> {
        originals.iter().try_for_each(|&it| self.cx.check(it))?;
        let mut copy_of: FxHashMap<Value<'ir>, Inst<'ir>> = FxHashMap::default();
        let mut copies: Vec<Inst<'ir>> = Vec::with_capacity(originals.len());
        for &original in originals {
            let copy = self.clone_of(original)?;
            for (operand, index) in original.operands().zip(0..) {
                if let Some(&earlier) = copy_of.get(&operand) {
                    self.cx.set_operand(copy.slot(index), earlier)?;
                }
            }
            copy_of.insert(*original, copy);
            copies.push(copy);
        }
        Ok(copies)
    }

    /// Ends the block with a `musttail` call that passes on all of this function's arguments, also
    /// those of its `...`, and a return of the result. The callee must have this function's type and
    /// calling convention.
    ///
    /// Code generators miscompile a `musttail` call with a `byval` argument. A function that has one
    /// therefore gets a plain call, or is refused if it is variadic.
    #[track_caller]
    pub fn forward_to(&mut self, callee: impl Into<Value<'ir>>) -> Result<Call<'ir>> {
        let (callee, function) = (callee.into(), self.cx.function());
        let form = |it: Function<'ir>| (it.value_type(), it.calling_convention());
        require!(
            callee
                .as_function()
                .is_none_or(|callee| form(callee) == form(function) && !callee.is_reserved()),
            "{callee:?} differs from {function:?} in its type or calling convention"
        );
        let is_byval = |it: &Argument<'ir>| {
            function.attribute(AttributePlace::Parameter(it.index()), "byval").is_some()
        };
        let copies = function.arguments().iter().any(is_byval);
        require!(
            !copies || function.value_type().parameters().is_some_and(|it| !it.1),
            "{function:?} is variadic, and has a `byval` parameter"
        );
        self.place_for(Opcode::Ret)?;
        let arguments: Vec<Value<'ir>> =
            function.arguments().into_iter().map(Value::from).collect();
        let call = self.call_pointer(function.value_type(), callee, &arguments)?;
        self.cx.set_call_convention(call, function.calling_convention())?;
        let parameters = (0..arguments.len() as u32).map(AttributePlace::Parameter);
        for place in parameters.chain([AttributePlace::Return]) {
            // The others say what this function does with a value, which the callee need not.
            let passing = function.attributes(place).into_iter().filter(|it| it.affects_passing());
            passing.into_iter().try_for_each(|it| self.cx.set_attribute(call, place, it))?;
        }
        self.cx.set_tail_kind(call, if copies { TailKind::None } else { TailKind::MustTail })?;
        if call.ty().is_void() { self.ret_void() } else { self.ret(call) }?;
        Ok(call)
    }

    /// Calls C's `printf`, which is declared if need be. As in C, a `float` is passed as a `double`.
    #[track_caller]
    pub fn printf(&mut self, format: &str, arguments: &[Value<'ir>]) -> Result<Call<'ir>> {
        self.place_for(Opcode::Call)?;
        arguments.iter().try_for_each(|&it| self.cx.check(it))?;
        let types = self.types();
        let signature = types.i32().variadic_function(&[types.ptr()]);
        let printf: Value<'ir> = match self.cx.module().symbol("printf") {
            Some(symbol) => symbol.into(),
            None => self.cx.declare_function("printf", signature)?.into(),
        };
        let format = self.cx.add_string(format)?;
        let mut passed: Vec<Value<'ir>> = Vec::new();
        for &value in [format.into()].iter().chain(arguments) {
            passed.push(match value.ty() {
                ty if ty == types.f32() => *self.cast(Opcode::FpExt, value, types.f64())?,
                // GPUs keep their globals in another address space.
                ty if ty.is_pointer() && ty != types.ptr() => {
                    *self.cast(Opcode::AddrSpaceCast, value, types.ptr())?
                }
                _ => value,
            });
        }
        self.call_pointer(signature, printf, &passed)
    }
}
