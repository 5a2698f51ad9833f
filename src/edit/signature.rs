//! Changing a function's parameters, result or calling convention, and its calls with them.

use std::collections::BTreeMap;

use super::{
    ClonedFunction, FunctionCx, ModuleEditor,
    call::{Parts, check_redirectable, position},
    common::{check_convention, check_has_address},
    module::change_linkage,
    renumber::Attached,
    result::ResultChange,
    utility::has_address_taken,
};
use crate::{
    Error, Result, analysis::changes::Level, error::require, ffi::*, ir::*, keeper::Event,
};

/// Changes to a function's parameters and result.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct SignatureChange<'ir> {
    removed: BTreeMap<u32, Constant<'ir>>,
    added: Vec<Constant<'ir>>,
    order: Option<Vec<u32>>,
    result: Option<ResultChange<'ir>>,
}

impl<'ir> SignatureChange<'ir> {
    /// A change that leaves everything.
    pub fn new() -> Self {
        Self::default()
    }

    /// Removes the parameter that has this number now. The body uses `value` in its place.
    #[must_use]
    pub fn without(mut self, index: u32, value: Constant<'ir>) -> Self {
        self.removed.insert(index, value);
        self
    }

    /// Adds a last parameter of the type of `passed`, which is what the changed calls pass.
    #[must_use]
    pub fn with(mut self, passed: Constant<'ir>) -> Self {
        self.added.push(passed);
        self
    }

    /// Puts the parameters that stay in this order. It lists each by the number that it has now.
    #[must_use]
    pub fn in_order(mut self, order: &[u32]) -> Self {
        self.order = Some(order.to_vec());
        self
    }

    /// Makes the result `void`. Callers use `value` in its place.
    ///
    /// Of this and the next two, only the last one that is called counts.
    #[must_use]
    pub fn without_result(self, value: Constant<'ir>) -> Self {
        Self { result: Some(ResultChange::Removed(value)), ..self }
    }

    /// Has the function return `value` as well: in place of `void`, or else as the second field of a struct.
    #[must_use]
    pub fn with_result(self, value: Constant<'ir>) -> Self {
        Self { result: Some(ResultChange::Added(value)), ..self }
    }

    /// Has each `ret` convert the result to a type that is at least as wide, and each call convert it back.
    /// Integers and pointers convert to each other, with zeros for new bits, and so do floating-point types.
    #[must_use]
    pub fn returning(self, ty: Type<'ir>) -> Self {
        Self { result: Some(ResultChange::Converted(ty)), ..self }
    }

    /// Whether it asks for no change.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// The numbers of the parameters that stay, in their new order.
    fn kept(&self, count: usize) -> Vec<u32> {
        let stays = |index: &u32| !self.removed.contains_key(index);
        self.order.clone().unwrap_or_else(|| (0..count as u32).filter(stays).collect())
    }

    /// The new function type, if the change suits the old one.
    #[track_caller]
    fn apply(&self, old: Type<'ir>, module: Module<'ir>) -> Result<Type<'ir>> {
        let (parameters, is_variadic) = old.parameters().expect("callers pass a function type");
        for (&index, &value) in &self.removed {
            let ty = value.ty();
            require!(parameters.get(index as usize) == Some(&ty), "{old} has no {ty} at {index}");
        }
        for &value in self.removed.values().chain(&self.added) {
            check_has_address(*value)?;
            require!(value.ty().is_data(), "a parameter cannot have the type {}", value.ty());
        }
        let kept = self.kept(parameters.len());
        let mut all: Vec<u32> = kept.iter().chain(self.removed.keys()).copied().collect();
        all.sort_unstable();
        require!(
            all.into_iter().eq(0..parameters.len() as u32),
            "{kept:?} does not list once each parameter of {old} that stays"
        );
        let kept = kept.iter().map(|&index| parameters[index as usize]);
        let new: Vec<Type<'ir>> = kept.chain(self.added.iter().map(|value| value.ty())).collect();
        let result = old.return_type().expect("it is a function type");
        let result = match self.result {
            Some(change) => change.apply(result, module)?,
            None => result,
        };
        Ok(if is_variadic { result.variadic_function(&new) } else { result.function(&new) })
    }

    /// For each new argument of a call with `count` of them, the number of the old one, or -1.
    fn origins(&self, old: Type<'ir>, count: usize) -> Vec<i32> {
        let fixed = old.parameters().map_or(0, |parameters| parameters.0.len()) as i32;
        let kept = self.kept(fixed as usize).into_iter().map(|index| index as i32);
        kept.chain(self.added.iter().map(|_| -1)).chain(fixed..count as i32).collect()
    }

    /// Removes the attributes of a function or call that the change may make untrue.
    fn drop_outdated_attributes(&self, holder: Value<'ir>) {
        // What was reached through a removed argument is now other memory.
        let loses_pointer = self.removed.values().any(|value| value.ty().scalar().is_pointer());
        let is_rearranged =
            !self.removed.is_empty() || self.order.is_some() || self.result.is_some();
        for (name, goes) in [
            ("allocsize", is_rearranged),
            ("allockind", self.result.is_some()),
            ("memory", loses_pointer),
        ] {
            let (index, name) = (AttributePlace::Function.index(), PwStr::new(name));
            if goes {
                // SAFETY: the holder is a function or a call.
                unsafe {
                    pw_attribute_edit(holder.raw(), index, PW_ATTRIBUTE_REMOVE, name, 0, name)
                };
            }
        }
    }

    /// Checks that the body can live with the change, and returns its new type.
    #[track_caller]
    fn check_body(&self, function: Function<'ir>) -> Result<Type<'ir>> {
        require!(!function.is_declaration(), "function `{}` has no body", function.name());
        require!(
            !function.has_attribute("naked")
                && !function.blocks().into_iter().any(has_address_taken)
                && !function.insts().any(Inst::is_must_tail_call),
            "{function:?} is `naked`, has a `musttail` call or takes the address of a block"
        );
        for index in 0..function.arguments().len() as u32 {
            let has =
                |name: &&str| function.attribute(AttributePlace::Parameter(index), name).is_some();
            let pinned =
                ["byval", "swifterror"].into_iter().filter(|_| self.removed.contains_key(&index));
            let is_moved =
                self.kept(function.arguments().len()).get(index as usize) != Some(&index);
            let is_displaced = (self.order.is_some() && is_moved) || self.result.is_some();
            let pinned = pinned.chain(is_displaced.then_some("sret"));
            if let Some(name) = pinned.chain(["inalloca", "preallocated"]).find(has) {
                return Err(Error::edit(format!("parameter {index} of {function:?} is `{name}`")));
            }
        }
        self.apply(function.value_type(), function.module())
    }

    /// Moves a body that `check_body` has accepted to a new, unnamed function. Returns that, and
    /// what stands for each of the old arguments.
    fn move_body(
        &self,
        old: Function<'ir>,
        ty: Type<'ir>,
        facts: &Attached<'ir>,
    ) -> (Function<'ir>, Vec<Value<'ir>>) {
        let arguments = old.arguments();
        let origins = self.origins(old.value_type(), arguments.len());
        // SAFETY: there is an origin for each parameter, and no constant names one of the blocks.
        let new = unsafe {
            Function::from_raw(pw_function_retype(old.raw(), ty.raw(), origins.as_ptr()))
        };
        self.drop_outdated_attributes(new.into());
        // It lists parameters by number.
        crate::fact::holder::attach(new.into(), ty.types().metadata_kind("callback"), None);
        facts.renumber_onto(new.into(), |index| position(&origins, index));
        let kept = new.arguments();
        let replace = |(argument, index): (Argument<'ir>, u32)| {
            let heir: Value<'ir> = match self.removed.get(&index) {
                Some(&constant) => *constant,
                None => *kept[position(&origins, index).expect("it stays") as usize],
            };
            let name = argument.name_bytes();
            // SAFETY: both have one type, and only an argument is named.
            unsafe {
                pw_replace_uses(argument.raw(), heir.raw());
                if heir.as_argument().is_some() {
                    LLVMSetValueName2(heir.raw(), name.as_ptr().cast(), name.len());
                }
            }
            heir
        };
        (new, arguments.into_iter().zip(0..).map(replace).collect())
    }
}

/// The calls of a function, if nothing else uses it and all have its type.
fn only_calls<'ir>(function: Function<'ir>) -> Option<Vec<Call<'ir>>> {
    let as_call = |(user, index): (Value<'ir>, u32)| {
        let call = user.as_inst()?.as_call()?;
        let is_callee = call.operand(index + 1).is_none();
        (is_callee && call.signature() == function.value_type()).then_some(call)
    };
    function.each_use().map(as_call).collect()
}

impl<'ir> FunctionCx<'ir> {
    /// Replaces a `call` or `invoke` by one of `callee`, whose signature is the old one after
    /// `change`. The new call has the old one's attributes, bundles, metadata and facts. If the result
    /// changes, the old one is worked out after the new call, for its users.
    #[track_caller]
    pub fn redirect_call(
        &mut self,
        call: Call<'ir>,
        callee: Function<'ir>,
        change: &SignatureChange<'ir>,
    ) -> Result<Call<'ir>> {
        self.check(call)?;
        self.check(callee)?;
        check_redirectable(call)?;
        let (ty, old) = (change.apply(call.signature(), self.module())?, call.arguments());
        require!(callee.value_type() == ty, "{callee:?} does not have the type {ty}");
        let result = change.result.filter(|_| callee.return_type() != call.ty());
        // The users wait on a placeholder, until the old result can be worked out.
        let mut placeholder: Option<Inst<'ir>> = None;
        if result.is_some() {
            self.refuse_loop_pass()?;
            self.facts_of(call)?;
            if !call.ty().is_void() && call.each_user().next().is_some() {
                let made = self.after(call).freeze(call.ty().poison())?;
                self.replace_uses(call, *placeholder.insert(made))?;
            }
        }
        let facts = self.facts_of(call)?;
        let (origins, mut added) =
            (change.origins(call.signature(), old.len()), change.added.iter());
        let argument = |&origin: &i32| match usize::try_from(origin) {
            Ok(index) => old[index],
            Err(_) => **added.next().expect("each has an origin of -1"),
        };
        let arguments: Vec<Value<'ir>> = origins.iter().map(argument).collect();
        let parts =
            Parts { signature: ty, callee: callee.into(), arguments, origins, ..Parts::of(call) };
        let new = self.rebuild_call(call, &parts, &facts);
        change.drop_outdated_attributes(new.into());
        // MemorySSA must see the call without those attributes.
        self.changed(*new);
        if let Some((result, placeholder)) = result.zip(placeholder) {
            let value = result.old_result(self, new, placeholder.ty())?;
            self.replace(placeholder, value)?;
        }
        Ok(new)
    }
}

impl<'ir> ModuleEditor<'ir> {
    /// As [`clone_function`](Self::clone_function), with another signature. The copy of a removed
    /// argument is its constant. [`FunctionCx::redirect_call`] sends a call to the copy.
    #[track_caller]
    pub fn clone_with_signature(
        &mut self,
        original: Function<'ir>,
        name: &str,
        linkage: Linkage,
        change: &SignatureChange<'ir>,
    ) -> Result<ClonedFunction<'ir>> {
        let ty = change.check_body(original)?;
        self.prepare_clone(original, name)?;
        let facts = Attached::to(original.into())?;
        // SAFETY: the original is valid. Nothing else has seen the first copy, or uses it once
        // its body has moved. The name is none of LLVM's.
        let (function, arguments) = unsafe {
            let first = Function::from_raw(pw_function_clone(original.raw()));
            let (function, arguments) = change.move_body(first, ty, &facts);
            LLVMDeleteFunction(first.raw());
            LLVMSetValueName2(function.raw(), name.as_ptr().cast(), name.len());
            (function, arguments)
        };
        self.scope.note(Some(function), Level::Cfg);
        self.scope.note_new_accesses(function);
        change_linkage(function.into(), linkage);
        let mut cloned = ClonedFunction::new(original, function, arguments);
        if let Some(result) = change.result {
            cloned.follow(result.change_returns(&mut self.body(function))?);
        }
        Ok(cloned)
    }

    /// Gives a function another signature, and changes all of its calls. It must be valid, have
    /// local linkage, and be used only by direct calls.
    ///
    /// The result takes the name, the body and the facts. `function` is left as an unused
    /// declaration, which [`erase_function`](crate::ModuleCx::erase_function) can delete.
    #[track_caller]
    pub fn change_signature(
        &mut self,
        function: Function<'ir>,
        change: &SignatureChange<'ir>,
    ) -> Result<Function<'ir>> {
        let ty = change.check_body(function)?;
        let name = function.name_bytes();
        require!(function.linkage().is_local(), "another module may call {function:?}");
        let result = change.result.and_then(ResultChange::constant);
        let is_passed = change
            .removed
            .values()
            .chain(&change.added)
            .chain(&result)
            .any(|c| c.as_function() == Some(function));
        let Some(calls) = only_calls(function).filter(|_| !is_passed) else {
            return Err(Error::edit(format!("{function:?} has a use that is no direct call")));
        };
        self.scope.check_edits(function)?;
        self.scope.facts().flush()?;
        for &call in &calls {
            check_redirectable(call)?;
            Attached::to(call.into())?;
        }
        let facts = Attached::to(function.into())?;
        self.body(function).change_cfg_freely()?;
        self.scope.release_loops(function);
        let removed = change
            .removed
            .iter()
            .filter_map(|(&at, &value)| Some((*function.arguments().get(at as usize)?, value)));
        let events = removed
            .flat_map(|(it, value)| [Event::Replaced(it.into(), *value), Event::Erased(it.into())]);
        self.scope.report(function, &Vec::from_iter(events));
        // SAFETY: the context is borrowed mutably, so no result is.
        unsafe { self.scope.run.release(function.raw()) };
        let (new, _) = change.move_body(function, ty, &facts);
        let old_name = [&name[..], b".old"].concat();
        // SAFETY: a function with a body has none of LLVM's names.
        unsafe {
            LLVMSetValueName2(function.raw(), old_name.as_ptr().cast(), old_name.len());
            LLVMSetValueName2(new.raw(), name.as_ptr().cast(), name.len());
        }
        self.scope.note(Some(new), Level::Cfg);
        self.scope.note_new_accesses(new);
        if let Some(result) = change.result {
            result.change_returns(&mut self.body(new))?;
        }
        for call in calls {
            self.body(call.function()).redirect_call(call, new, change)?;
        }
        Ok(new)
    }

    /// Sets the calling convention of a function and of its direct calls. Calls through pointers
    /// and from other modules are for the pass to match; see [`FunctionCx::set_call_convention`].
    #[track_caller]
    pub fn set_calling_convention(
        &mut self,
        function: Function<'ir>,
        convention: CallingConvention,
    ) -> Result<()> {
        check_has_address(function.into())?;
        check_convention(convention, function.value_type())?;
        let calls = function.each_user().filter_map(|user| user.as_inst()?.as_call());
        let calls: Vec<Call<'ir>> =
            calls.filter(|c| c.called_function() == Some(function)).collect();
        require!(
            !calls.iter().map(|call| **call).chain(function.insts()).any(Inst::is_must_tail_call),
            "a `musttail` call ties {function:?} to another function's convention"
        );
        let has_it = |call: &Call<'ir>| call.calling_convention() == convention;
        if function.calling_convention() == convention && calls.iter().all(has_it) {
            return Ok(());
        }
        self.note_unchecked_symbol(function.into());
        // SAFETY: they are a function and its calls, and the number is in LLVM's range.
        unsafe {
            LLVMSetFunctionCallConv(function.raw(), convention.0);
            calls.iter().for_each(|call| LLVMSetInstructionCallConv(call.raw(), convention.0));
        }
        Ok(())
    }
}
