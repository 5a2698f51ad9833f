//! What one call of a function does, in terms of its arguments.

use rustc_hash::FxHashMap;

use super::{
    audit::{Audit, Branch, Condition},
    events::{self, Action, Event, Operand, Root},
    formula::{Formula, Translator},
    prepare::Program,
    skeleton::Skeleton,
};
use crate::{
    ffi::PW_POLLY_EXPR_VALUE,
    scop::{
        Map, Result, Set,
        draft::{Blk, Flow, Val, non_null},
        polly::{Expr, Options, Polly, Region},
        variables,
    },
};

/// The sets and maps of a nest have its parameters as their leading dimensions.
pub struct Nest {
    pub parameters: Vec<Parameter>,
    /// The parameter values that Polly assumes not to occur.
    pub invalid: Set,
    /// Those for which its domains are wrong.
    pub mistakes: Set,
}

pub struct Parameter {
    pub formula: Option<Formula>,
    /// Set if the parameter is the address of an object.
    pub address: Option<Root>,
    pub bits: u32,
}

/// When a block runs.
#[derive(Clone)]
pub enum Place {
    Once,
    /// Polly found that it never runs, where its model of the nest is right.
    Never {
        nest: usize,
    },
    /// At each point of the domain if `always`, and else as the data decides.
    Nest {
        nest: usize,
        domain: Set,
        always: bool,
    },
    Outside,
}

/// An integer, or the distance in bytes of a pointer from its only root.
pub enum Value {
    Invariant(Formula),
    Affine { function: Map, invalid: Set },
    Unknown,
}

pub struct Body {
    pub flow: Flow,
    pub nests: Vec<Nest>,
    places: FxHashMap<Blk, Place>,
    /// Each event with the values of its operands. Only the addresses of their handles are left.
    pub events: Vec<(Event, Vec<Value>)>,
}

impl Body {
    pub fn new(
        program: &Program<'_>,
        function: Val,
        constants: &[Option<i64>],
        is_entry: bool,
    ) -> Self {
        let skeleton = Skeleton::new(program, function, constants, is_entry);
        let options =
            Options { llvm_names: false, hoist_invariant_loads: false, non_affine_loops: true };
        let polly = Polly::new(skeleton.function, options);
        let params = skeleton.function.params();
        let mut reader = Reader {
            program,
            skeleton: &skeleton,
            translator: Translator { polly: &polly, params: &params, sizes: &skeleton.sizes },
            nests: Vec::new(),
            places: FxHashMap::default(),
            values: skeleton.events.iter().map(|_| Vec::new()).collect(),
            events_in: FxHashMap::default(),
        };
        for (at, event) in skeleton.events.iter().enumerate() {
            reader.events_in.entry(event.block).or_default().push(at);
        }
        for region in polly.regions() {
            // The blocks of a region that isl fails on stay outside any SCoP.
            reader.read_nest(region).ok();
        }
        reader.read_straight_code();
        let Reader { nests, places, values, .. } = reader;
        drop(polly);
        skeleton.function.delete_function();
        Self {
            flow: skeleton.flow,
            nests,
            places,
            events: skeleton.events.into_iter().zip(values).collect(),
        }
    }

    pub fn place(&self, block: Blk) -> &Place {
        self.places.get(&block).unwrap_or(&Place::Outside)
    }
}

struct Reader<'a, 'ir> {
    program: &'a Program<'ir>,
    skeleton: &'a Skeleton,
    translator: Translator<'a>,
    nests: Vec<Nest>,
    places: FxHashMap<Blk, Place>,
    values: Vec<Vec<Value>>,
    events_in: FxHashMap<Blk, Vec<usize>>,
}

impl<'a> Reader<'a, '_> {
    fn root(&self, base: Val) -> Root {
        let allocation = self.skeleton.allocations.get(&base).copied();
        allocation.unwrap_or_else(|| events::root_of(self.program, self.translator.params, base))
    }

    fn exprs(&self, event: &Event) -> Vec<Option<Expr<'a>>> {
        let expr = |operand: &Operand| {
            if !operand.is_pointer {
                operand.value.ty().int_bits()?;
            }
            let (expr, base) = self.translator.polly.expr(operand.value, event.block)?;
            let root = base.map(|base| self.root(base));
            (root != Some(Root::Unknown) && operand.roots.iter().all(|&it| Some(it) == root))
                .then_some(expr)
        };
        match event.action {
            Action::Access { .. } | Action::Call(_) => event.operands.iter().map(expr).collect(),
            _ => Vec::new(),
        }
    }

    fn read_straight_code(&mut self) {
        for (at, event) in self.skeleton.events.iter().enumerate() {
            if self.skeleton.flow.runs_once(event.block) {
                let formula = |expr: Option<_>| self.translator.formula(expr?);
                let formulas = self.exprs(event).into_iter().map(formula);
                self.values[at] =
                    formulas.map(|it| it.map_or(Value::Unknown, Value::Invariant)).collect();
                self.places.insert(event.block, Place::Once);
            }
        }
    }

    fn read_nest(&mut self, region: Region<'a>) -> Result<()> {
        let parts = region.parts();
        if !self.skeleton.flow.enters_once(parts.entry, parts.exit) {
            return Ok(());
        }
        // Polly may split a block into several statements, which share its domain.
        let statements = parts.statements.iter().map(|it| it.parts()).map(|it| (it.blocks[0], it));
        let statements: FxHashMap<_, _> = statements.collect();
        let blocks = self.skeleton.flow.between(parts.entry, parts.exit);
        let (mut owners, mut edges, mut texts) = (FxHashMap::default(), Vec::new(), Vec::new());
        for (&entry, statement) in blocks.iter().filter_map(|block| statements.get_key_value(block))
        {
            let targets =
                Vec::from_iter(statement.blocks.iter().flat_map(|block| block.successors()));
            let entry_is_sure = !statement.is_region || !targets.contains(&entry);
            owners.extend(
                statement.blocks.iter().map(|&it| (it, (entry, it == entry && entry_is_sure))),
            );
            let leaving = if statement.is_region {
                let exit = targets.into_iter().find(|target| !statement.blocks.contains(target));
                Vec::from_iter(exit.map(|exit| (exit, Some(Condition::Always))))
            } else {
                Branch { polly: self.translator.polly, region, block: entry }.edges()
            };
            edges.extend(leaving.into_iter().map(|(to, condition)| (entry, to, condition)));
            for &at in self.events_in.get(&entry).filter(|_| entry_is_sure).into_iter().flatten() {
                let exprs = self.exprs(&self.skeleton.events[at]).into_iter();
                texts.push((at, Vec::from_iter(exprs.map(|expr| region.affine(expr?, entry)))));
            }
        }

        // Only now are the parameters and the assumptions complete.
        let parameters = region.parts().parameters;
        let model: Set =
            format!("[{}] -> {{ : }}", variables("p_", 0..parameters.len())).parse()?;
        let set = |text: &str| text.parse::<Set>()?.params_to_dims(&model);
        let domains = statements.iter().map(|(&entry, it)| Ok((entry, set(&it.domain)?)));
        let domains: FxHashMap<_, _> = domains.collect::<Result<_>>()?;
        let (flow, entry, exit) = (&self.skeleton.flow, parts.entry, parts.exit);
        let audit = Audit { flow, model: &model, entry, exit, domains: &domains, edges: &edges };
        let [known, assumed, invalid] = region.contexts();
        let mistakes = audit.mistakes()?.intersect(&set(&known)?)?;
        let invalid = set(&assumed)?.complement()?.union(&set(&invalid)?)?;

        let nest = self.nests.len();
        let places = blocks.into_iter().map(|block| match owners.get(&block) {
            Some(&(entry, always)) => {
                (block, Place::Nest { nest, domain: domains[&entry].clone(), always })
            }
            None => (block, Place::Never { nest }),
        });
        let value = |text: Option<[String; 2]>| {
            let [function, invalid] = text?;
            let function = Map::from_function(&function, &model).ok()?;
            Some(Value::Affine { function, invalid: set(&invalid).ok()? })
        };
        for (at, texts) in texts {
            self.values[at] =
                texts.into_iter().map(|it| value(it).unwrap_or(Value::Unknown)).collect();
        }
        self.places.extend(places);
        let parameters = parameters.into_iter().map(|expr| self.parameter(expr)).collect();
        self.nests.push(Nest { parameters, invalid, mistakes });
        Ok(())
    }

    fn parameter(&self, expr: Expr<'a>) -> Parameter {
        let (info, _) = self.translator.polly.open(expr);
        let pointer =
            non_null(info.value).filter(|_| info.is_pointer && info.kind == PW_POLLY_EXPR_VALUE);
        let address = pointer.map(|pointer| self.root(pointer));
        Parameter { formula: self.translator.formula(expr), address, bits: info.bits }
    }
}
