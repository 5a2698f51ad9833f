//! Finds all that may read or write an integer variable, by its name or through a pointer.

use rustc_hash::FxHashSet;

use super::events::{has_address_taken, is_library_pointer, sources};
use crate::scop::draft::{Draft, Library, Opcode, Val, is_in_c_library};

/// An instruction that may do both is in both sets.
#[derive(Default)]
pub struct Touches {
    pub reads: FxHashSet<Val>,
    pub writes: FxHashSet<Val>,
    /// The values that may point into the variable.
    pointers: FxHashSet<Val>,
    has_escaped: bool,
}

impl Touches {
    pub fn of(draft: &Draft<'_>, variable: Val) -> Self {
        let mut touches = Self::default();
        touches.follow(vec![variable]);
        if touches.has_escaped {
            touches.follow(draft.definitions().into_iter().flat_map(strays).collect());
        }
        // The C library writes its own variables, such as `optind`.
        if variable.is_variable() && !variable.is_defined() && is_in_c_library(&variable.name()) {
            let insts = draft.definitions().into_iter().flat_map(Val::insts);
            let is_outside = |call: &Val| !call.callee().is_some_and(Val::is_defined);
            touches.writes.extend(insts.filter(|inst| inst.is_call()).filter(is_outside));
        }
        touches
    }

    fn follow(&mut self, mut pending: Vec<Val>) {
        while let Some(pointer) = pending.pop() {
            if self.pointers.insert(pointer) {
                pointer.users().into_iter().for_each(|it| self.visit(pointer, it, &mut pending));
            }
        }
    }

    fn visit(&mut self, pointer: Val, user: Val, pending: &mut Vec<Val>) {
        match user.opcode() {
            _ if sources(user).is_some() => pending.push(user),
            Some(Opcode::LLVMICmp) => {}
            Some(Opcode::LLVMLoad) => _ = self.reads.insert(user),
            Some(Opcode::LLVMStore) => {
                self.has_escaped |= user.operand(0) == pointer;
                self.writes.extend((user.operand(1) == pointer).then_some(user));
            }
            Some(Opcode::LLVMAtomicRMW | Opcode::LLVMAtomicCmpXchg) => self.anything(user),
            _ if user.is_call() => {
                let places = user.arguments().into_iter().enumerate();
                places.filter(|it| it.1 == pointer).for_each(|it| self.pass(user, it.0, pending));
            }
            _ => {
                self.has_escaped = true;
                let is_alias = user.is_global() && !user.is_variable() && !user.is_function();
                pending.extend(is_alias.then_some(user));
            }
        }
    }

    fn pass(&mut self, call: Val, at: usize, pending: &mut Vec<Val>) {
        let defined = call.callee().filter(|callee| callee.is_defined());
        let (library, name) = (Library::of_call(call), call.called().name());
        match defined.and_then(|callee| callee.params().get(at).copied()) {
            Some(param) => pending.push(param),
            None if library == Some(Library::Inert) => {}
            None if library.is_some() && name.starts_with("llvm.mem") && at > 0 => {
                self.reads.insert(call);
            }
            None if library.is_some() && only_fills(&name) => _ = self.writes.insert(call),
            None => self.anything(call),
        }
    }

    fn anything(&mut self, inst: Val) {
        self.has_escaped = true;
        self.reads.insert(inst);
        self.writes.insert(inst);
    }
}

/// The library functions that put a number behind a pointer, and neither read nor keep it.
fn only_fills(name: &str) -> bool {
    // The last two are `>>` in libstdc++ and libc++.
    let families = ["llvm.mem", "_ZNSirs", "_ZNSt3__113basic_istreamIcNS_11char_traitsIcEEErs"];
    name.ends_with("scanf")
        || ["read", "fread"].contains(&name)
        || families.iter().any(|family| name.starts_with(family))
}

/// The pointers in `function` that may lead to any variable whose address has escaped.
fn strays(function: Val) -> Vec<Val> {
    let is_stray = |inst: &Val| {
        sources(*inst).is_none()
            && !inst.is(Opcode::LLVMAlloca)
            && Library::of_call(*inst) != Some(Library::Allocates)
            && !is_library_pointer(*inst)
    };
    let params = if has_address_taken(function) { function.params() } else { Vec::new() };
    let values = function.insts().into_iter().filter(is_stray).chain(params);
    values.filter(|value| value.ty().is_pointer()).collect()
}
