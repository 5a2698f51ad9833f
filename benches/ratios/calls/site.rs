//! Handles on the parts of `input.ll`.

use std::collections::HashMap;

use passwright::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
pub struct Label(pub u32);

impl Fact for Label {
    const NAME: &str = "label";
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Claim(pub u32);

impl Fact for Claim {
    const NAME: &str = "claim";
    const KIND: Kind = Kind::Claim;
}

/// Each field is the value with that name and the site's number, or else with only that name.
macro_rules! site {
    ($($($field:ident)*: $handle:ident = $narrow:expr;)*) => {
        pub struct Site<'ir> {
            $($(pub $field: $handle<'ir>,)*)*
            pub name: String,
            pub number: Constant<'ir>,
            pub int: Type<'ir>,
            pub store: Inst<'ir>,
            pub branch: Inst<'ir>,
        }

        impl<'ir> Site<'ir> {
            fn new(site: usize, values: &HashMap<String, Value<'ir>>) -> Option<Self> {
                let find = |name: &str| values.get(&format!("{name}{site}")).or(values.get(name));
                let int = find("n")?.ty();
                Some(Self {
                    $($($field: $narrow(*find(stringify!($field))?)?,)*)*
                    name: format!("new{site}"),
                    number: int.const_int(site as i64 + (1 << 20)),
                    int,
                    store: find("call")?.as_inst()?.next()?,
                    branch: find("head")?.as_block()?.terminator()?,
                })
            }
        }
    };
}

site! {
    p n: Value = Some;
    line gep load dead cmp add: Inst = Value::as_inst;
    call count invoke: Call = |it: Value<'ir>| it.as_inst()?.as_call();
    phi many wide: Phi = |it: Value<'ir>| it.as_inst()?.as_phi();
    slot: Alloca = |it: Value<'ir>| it.as_inst()?.as_alloca();
    entry case join long before head then more latch pad: Block = Value::as_block;
    f leaf spare hook: Function = Value::as_function;
    global unused shared: Global = Value::as_global;
}

pub fn sites<'ir>(module: Module<'ir>) -> Vec<Site<'ir>> {
    let f = module.function("f").expect("the input has it");
    let all = (module.symbols().into_iter().map(Value::from))
        .chain(f.arguments().into_iter().map(Value::from))
        .chain(f.blocks().into_iter().map(Value::from))
        .chain(f.insts().map(Value::from));
    let values: HashMap<String, Value<'ir>> = all.map(|value| (value.name(), value)).collect();
    (0..).map_while(|site| Site::new(site, &values)).collect()
}

/// A site's symbols, outside any scope.
pub struct Ids {
    pub leaf: FunctionId,
    pub spare: FunctionId,
    pub global: GlobalId,
    pub unused: GlobalId,
    pub shared: GlobalId,
}

impl Site<'_> {
    pub fn ids(&self) -> Ids {
        let [global, unused, shared] = [self.global, self.unused, self.shared].map(Global::id);
        Ids { leaf: self.leaf.id(), spare: self.spare.id(), global, unused, shared }
    }
}
