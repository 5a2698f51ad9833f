//! Everything that a function does which bears on an array.

use inkwell::llvm_sys::LLVMLinkage;
use rustc_hash::FxHashSet;

use super::{layout::Layout, prepare::Program};
use crate::scop::{
    AccessKind,
    draft::{Blk, FUNCTION, Library, Opcode, Val, is_in_c_library},
};

/// Where a pointer may come from.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Root {
    Global(Val),
    /// An `alloca` or a call of an allocator, by its tag.
    Allocation(usize),
    Argument(usize),
    /// Memory, an integer or a call. It can lead only to arrays that have escaped.
    Unknown,
}

#[derive(Clone)]
pub struct Operand {
    pub value: Val,
    /// Empty unless the value is a pointer to something.
    pub roots: Vec<Root>,
    pub is_pointer: bool,
}

pub enum Action {
    /// The operand is the address. A block operation has its length as a second one.
    Access { kind: AccessKind, bytes: Option<u64>, hint: Option<Layout> },
    /// The operands are the arguments.
    Call(Val),
    /// The operand goes where it cannot be followed.
    Escape(String),
    /// A pointer from memory is handed to code whose accesses are not seen.
    Stray,
    /// The program may end here.
    Exit,
    /// Nothing is certain once this runs.
    Anything(String),
}

pub struct Event {
    pub tag: Option<usize>,
    pub block: Blk,
    pub action: Action,
    pub operands: Vec<Operand>,
}

/// What a call of the declared `function` means, apart from the pointers that it is given.
pub fn library_action(program: &Program<'_>, function: Val) -> Option<Action> {
    let name = function.name();
    match Library::of(function) {
        Library::Exits | Library::Aborts => Some(Action::Exit),
        Library::Throws if !program.catches => Some(Action::Exit),
        Library::Throws => Some(Action::Anything("an exception may be thrown and caught".into())),
        Library::Jumps => Some(Action::Anything(format!("`{name}` changes what runs next"))),
        Library::Unknown => Some(Action::Anything(format!(
            "`{name}` is not defined in the module and may do anything; link it in"
        ))),
        Library::Plain
            if program.catches
                && name.starts_with('_')
                && !function.has_attribute(FUNCTION, "nounwind") =>
        {
            Some(Action::Anything(format!("`{name}` may throw an exception that is caught")))
        }
        Library::Allocates | Library::Inert | Library::Plain => None,
    }
}

pub fn root_of(program: &Program<'_>, params: &[Val], value: Val) -> Root {
    if value.is_variable() {
        Root::Global(value)
    } else if let Some(at) = params.iter().position(|&param| param == value) {
        Root::Argument(at)
    } else if value.is(Opcode::LLVMAlloca) || Library::of_call(value) == Some(Library::Allocates) {
        program.draft.tag(value).map_or(Root::Unknown, Root::Allocation)
    } else {
        Root::Unknown
    }
}

/// The pointers into whose objects `value` points, if it only offsets or chooses among them.
pub fn sources(value: Val) -> Option<Vec<Val>> {
    use Opcode::*;
    match value.opcode().filter(|_| value.ty().is_pointer())? {
        LLVMGetElementPtr | LLVMBitCast | LLVMAddrSpaceCast | LLVMFreeze => {
            Some(vec![value.operand(0)])
        }
        LLVMSelect => Some(vec![value.operand(1), value.operand(2)]),
        LLVMPHI => Some(value.operands()),
        _ => None,
    }
}

/// Whether `value` is loaded from one of the C library's variables, such as `stderr`.
pub fn is_library_pointer(value: Val) -> bool {
    let variable = value.address().filter(|it| it.is_variable() && !it.is_defined());
    variable.is_some_and(|it| is_in_c_library(&it.name()))
}

/// The pointers that `value` offsets or chooses among, and that do neither themselves.
fn bases(value: Val) -> Vec<Val> {
    let mut pending = Vec::from_iter(value.ty().is_pointer().then_some(value));
    let (mut seen, mut bases) = (FxHashSet::default(), Vec::new());
    while let Some(pointer) = pending.pop() {
        if seen.insert(pointer) {
            match sources(pointer) {
                Some(sources) => pending.extend(sources),
                None => bases.push(pointer),
            }
        }
    }
    bases
}

/// Whether the address of a global is in some constant other than a pointer into it.
pub fn is_held_by_constant(global: Val) -> bool {
    fn is_used(constant: Val) -> bool {
        match constant.name() {
            name if constant.is_global() => !name.starts_with("llvm.") || name.ends_with("tors"),
            _ => constant.is_inst() || constant.users().into_iter().any(is_used),
        }
    }
    let holds = |user: Val| match sources(user) {
        Some(_) => is_held_by_constant(user),
        None => is_used(user),
    };
    global.users().into_iter().filter(|user| !user.is_inst()).any(holds)
}

pub fn has_address_taken(function: Val) -> bool {
    let only_calls = |user: Val| {
        let is_callee = if function.is_defined() {
            user.callee()
        } else {
            user.is_call().then(|| user.called())
        };
        is_callee == Some(function) && !user.arguments().contains(&function)
    };
    // The libraries call a program's own `malloc` or `operator new` in place of theirs.
    let is_allocator = function.is_defined()
        && function.linkage() != LLVMLinkage::LLVMInternalLinkage
        && matches!(Library::of(function), Library::Allocates | Library::Inert);
    is_allocator
        || is_held_by_constant(function)
        || function.users().into_iter().any(|user| {
            !user.is_global() && (user.is_inst() || user.opcode().is_some()) && !only_calls(user)
        })
}

/// Assembly with operands must declare that it touches other memory. Without any, it need not.
fn may_name_memory(call: Val) -> bool {
    let printed = call.called().printed();
    let [_, text, _, constraints, ..] = printed.split('"').collect::<Vec<&str>>()[..] else {
        return true;
    };
    let has_operands = !constraints.is_empty() && !constraints.starts_with('~');
    !text.is_empty() && (constraints.contains("~{memory}") || !has_operands)
}

pub fn scan(program: &Program<'_>, function: Val) -> Vec<Event> {
    let mut scanner = Scanner { program, params: function.params(), events: Vec::new() };
    function.insts().into_iter().for_each(|inst| scanner.visit(inst));
    scanner.events
}

struct Scanner<'p, 'ir> {
    program: &'p Program<'ir>,
    params: Vec<Val>,
    events: Vec<Event>,
}

impl Scanner<'_, '_> {
    fn operand(&self, value: Val) -> Operand {
        let roots = bases(value).into_iter().map(|it| root_of(self.program, &self.params, it));
        Operand { value, roots: roots.collect(), is_pointer: value.ty().is_pointer() }
    }

    fn push(&mut self, inst: Val, action: Action, operands: &[Val]) {
        let operands = operands.iter().map(|&value| self.operand(value)).collect();
        let tag = self.program.draft.tag(inst);
        self.events.push(Event { tag, block: inst.block(), action, operands });
    }

    fn escape(&mut self, inst: Val, values: &[Val], how: &str) {
        for &value in values.iter().filter(|value| value.ty().is_pointer()) {
            self.push(inst, Action::Escape(format!("a pointer {how}")), &[value]);
            // What the library returns, such as a `FILE`, is its own or was handed to it before.
            let is_stray = |&base: &Val| {
                base.is_inst()
                    && !base.is(Opcode::LLVMAlloca)
                    && Library::of_call(base).is_none()
                    && !is_library_pointer(base)
            };
            if bases(value).iter().any(is_stray) {
                self.push(inst, Action::Stray, &[]);
            }
        }
    }

    fn access(&mut self, inst: Val, kind: AccessKind, address: Val, value: Val) {
        let draft = &self.program.draft;
        match draft.sizes(value.ty()) {
            Some((_, bytes)) => {
                let hint = Layout::suggested_by(draft, address, value.ty());
                self.push(inst, Action::Access { kind, bytes: Some(bytes), hint }, &[address]);
            }
            None => self.escape(inst, &[address], "is used for an access of no fixed size"),
        }
    }

    fn visit(&mut self, inst: Val) {
        use Opcode::*;
        let is_difference =
            |user: &Val| user.is(LLVMSub) && user.operands().iter().all(|it| it.is(LLVMPtrToInt));
        match inst.opcode().expect("an instruction has an opcode") {
            LLVMLoad => self.access(inst, AccessKind::Read, inst.operand(0), inst),
            LLVMStore => {
                self.access(inst, AccessKind::Write, inst.operand(1), inst.operand(0));
                self.escape(inst, &[inst.operand(0)], "is stored in memory");
            }
            LLVMCall | LLVMInvoke | LLVMCallBr => self.call(inst),
            LLVMICmp => {}
            LLVMPtrToInt if inst.users().iter().all(is_difference) => {}
            LLVMPtrToInt => self.escape(inst, &inst.operands(), "becomes an integer"),
            LLVMRet => self.escape(inst, &inst.operands(), "is returned"),
            LLVMAtomicRMW | LLVMAtomicCmpXchg => {
                self.escape(inst, &inst.operands(), "is used atomically")
            }
            _ if sources(inst).is_some() => {}
            _ => self.escape(inst, &inst.operands(), "goes into a vector or an aggregate"),
        }
    }

    fn call(&mut self, call: Val) {
        let (called, arguments) = (call.called(), call.arguments());
        if let Some(callee) = call.callee().filter(|callee| callee.is_defined()) {
            let is_weak = matches!(
                callee.linkage(),
                LLVMLinkage::LLVMWeakAnyLinkage | LLVMLinkage::LLVMLinkOnceAnyLinkage
            );
            if is_weak && !self.program.is_whole {
                let reason = format!("another definition may replace the weak `{}`", callee.name());
                self.push(call, Action::Anything(reason), &[]);
            }
            let (mut named, rest) = arguments.split_at(callee.params().len());
            let by_value = |at: &usize| callee.has_attribute(*at as u32 + 1, "byval");
            let mut passed = named.to_vec();
            for at in (0..named.len()).filter(by_value) {
                self.escape(call, &[named[at]], "is passed by value, which copies its target");
                passed[at] = named[at].ty().poison();
            }
            named = &passed;
            self.escape(call, rest, "is passed as a variadic argument");
            return self.push(call, Action::Call(callee), named);
        }
        let Some(library) = Library::of_call(call) else {
            if called.is_inline_asm() && may_name_memory(call) {
                let reason = "inline assembly may touch any memory";
                self.push(call, Action::Anything(reason.into()), &[]);
            }
            if !self.program.is_whole && !called.is_constant() && !called.is_inline_asm() {
                let reason = "a call through a pointer may reach code outside the module";
                self.push(call, Action::Anything(reason.into()), &[]);
            }
            // A function of the module that this may reach has its address taken, and is dealt with
            // for that.
            return self.escape(call, &arguments, "is passed to an unknown function");
        };
        let name = called.name();
        let block = |kind| Action::Access { kind, bytes: None, hint: None };
        let is = |family: &str| {
            name.starts_with(family) && !name.contains(".element.") && !name.contains(".pattern")
        };
        if is("llvm.memcpy") || is("llvm.memmove") {
            self.push(call, block(AccessKind::Read), &[arguments[1], arguments[2]]);
            self.push(call, block(AccessKind::Write), &[arguments[0], arguments[2]]);
        } else if is("llvm.memset") {
            self.push(call, block(AccessKind::Write), &[arguments[0], arguments[2]]);
        } else if library != Library::Inert {
            self.escape(call, &arguments, &format!("is passed to `{name}`"));
            library_action(self.program, called)
                .into_iter()
                .for_each(|it| self.push(call, it, &[]));
        }
    }
}
