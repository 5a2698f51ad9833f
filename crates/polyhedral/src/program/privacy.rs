//! Finds the globals that can be reached other than through their uses in the module.

use passwright::{
    inkwell::llvm_sys::core::{LLVMGetGlobalParent, LLVMGetModuleInlineAsm},
    ir::*,
};

use crate::copy::{self, Id, InspectValue};

/// The variables of the C++ library and of the startup code, by the starts of their names.
const LIBRARY_PREFIXES: [&str; 8] =
    ["_ZSt", "_ZNS", "_ZTV", "_ZTI", "_ZTT", "_ZTS", "__dso_handle", "pw."];

/// Each global that is not shown to be private, with the reason.
pub fn public_globals<'ir>(module: Module<'ir>, is_whole: bool) -> Vec<(Global<'ir>, String)> {
    // Without `main`, the module is a part of a program, whose other parts define variables too.
    let is_alias = |global: &Global<'ir>| {
        let name = global.name();
        let is_linkers = name.starts_with('_') || ["end", "etext", "edata"].contains(&&*name);
        let is_librarys =
            copy::is_in_c_library(&name) || LIBRARY_PREFIXES.iter().any(|it| name.starts_with(it));
        global.is_declaration()
            && !global.users().is_empty()
            && !is_librarys
            && (is_whole || is_linkers && !name.starts_with("_Z"))
    };
    let alias = module.globals().into_iter().find(is_alias).map(|it| it.name());
    let lists = ["llvm.used", "llvm.compiler.used"].map(|name| module.global(name)?.initializer());
    let used = Vec::from_iter(lists.into_iter().flatten().flat_map(|list| list.inputs()));
    let reason = |global: Global<'ir>| {
        let name = global.name();
        Some(match (&alias, global.section()) {
            _ if name.starts_with("llvm.") => "LLVM gives it a meaning of its own".into(),
            (_, Some(section)) => {
                format!("it lies in the section `{section}`, through which other code can reach it")
            }
            _ if used.contains(&global.into()) => {
                "it is marked as used by code that the module does not show".into()
            }
            _ if !global.linkage().is_local()
                && copy::is_in_c_library(&name)
                && !copy::is_c_library_function(&name) =>
            {
                "the C library has a variable of the same name".into()
            }
            _ if global.is_constant() && global.linkage() == Linkage::Private => return None,
            (Some(alias), _) => format!(
                "`{alias}` is not defined in the module, and the linker may put it anywhere; link it in"
            ),
            _ => return None,
        })
    };
    module.globals().into_iter().filter_map(|global| Some((global, reason(global)?))).collect()
}

/// The symbols that a library or the loader may reach although no instruction hands them over.
pub fn other_entrances(module: Module<'_>) -> Vec<Id> {
    let is_renamed = |value: &Value<'_>| {
        value
            .users()
            .iter()
            .any(|it| matches!(it.kind(), ValueKind::Alias(_) | ValueKind::IFunc(_)))
    };
    let (functions, globals) = (module.definitions(), module.globals());
    let symbols =
        functions.iter().map(|&it| Value::from(it)).chain(globals.into_iter().map(Value::from));
    let hooks =
        functions.iter().filter(|&&it| copy::replaces_library(it)).map(|&it| Value::from(it));
    symbols.filter(is_renamed).chain(hooks).map(Id::from).collect()
}

/// Whether the module has assembly outside its functions that does more than declare symbols.
pub fn has_assembly(function: Function<'_>) -> bool {
    let mut length: usize = 0;
    // SAFETY: the function is live and in a module, which keeps the `length` bytes of its text.
    let text = unsafe {
        let start = LLVMGetModuleInlineAsm(LLVMGetGlobalParent(function.as_raw()), &mut length);
        String::from_utf8_lossy(std::slice::from_raw_parts(start.cast::<u8>(), length)).into_owned()
    };
    let is_harmless = |line: &str| [".globl ", ".ident "].iter().any(|it| line.starts_with(it));
    text.split(['\n', ';']).map(str::trim).any(|line| !line.is_empty() && !is_harmless(line))
}
