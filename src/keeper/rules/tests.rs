//! Each rule on a small pair of functions, from before and after a pass.
//!
//! `a = load p` is an instruction with its operands, and `b:` starts a block. An instruction whose name
//! starts with a capital has a label. In the second function, `=a` after an instruction says that it
//! replaced `a`, and `@a` that it has the location of `a`. Other names are arguments, numbers are constants,
//! and names that end in `:` somewhere are blocks.

use rustc_hash::FxHashMap;

use super::{endings::Ending, *};
use crate::{
    ir::Opcode,
    keeper::{
        diff::{CONSTANT, Class, Extent, Layout, Node, UNKNOWN},
        labels::Grant,
        profile::*,
        resolve::{Plan, plan},
    },
};

struct Pair {
    diff: Diff,
    ids: FxHashMap<String, Id>,
}

fn node(word: &str) -> Node {
    let (opcode, class) = match word.trim_start_matches('v') {
        "load" => (Opcode::Load, Class::Load),
        "store" => (Opcode::Store, Class::Store),
        "call" => (Opcode::Call, Class::Call),
        "memset" | "memcpy" => (Opcode::Call, Class::Bulk),
        "br" => (Opcode::Br, Class::Branch),
        "jump" => (Opcode::Br, Class::Jump),
        "alloca" => (Opcode::Alloca, Class::Variable),
        "gep" => (Opcode::GetElementPtr, Class::Pure),
        "phi" => (Opcode::Phi, Class::Pure),
        "select" => (Opcode::Select, Class::Pure),
        "shuffle" => (Opcode::ShuffleVector, Class::Pure),
        "icmp" => (Opcode::ICmp, Class::Pure),
        "and" => (Opcode::And, Class::Pure),
        _ => (Opcode::Add, Class::Pure),
    };
    let has_effect = matches!(class, Class::Store | Class::Call | Class::Bulk);
    Node { has_effect, is_vector: word.starts_with('v'), ..Node::new(opcode, class) }
}

impl Pair {
    fn id(&mut self, name: &str, new: impl FnOnce() -> Node) -> Id {
        *self.ids.entry(name.to_owned()).or_insert_with(|| {
            self.diff.nodes.push(new());
            self.diff.nodes.len() as Id - 1
        })
    }

    fn read(&mut self, text: &str, is_after: bool) -> Vec<Id> {
        let text = format!("entry: {text}").replace(':', ":;");
        let lines: Vec<Vec<&str>> =
            text.split(';').map(|line| line.split_whitespace().collect()).collect();
        let (mut order, mut block) = (Vec::new(), UNKNOWN);
        for words in lines.iter().filter(|words| !words.is_empty()) {
            if let Some(name) = words[0].strip_suffix(':') {
                block = self.id(name, || Node::new(Opcode::Other, Class::Block));
                order.push(block);
                continue;
            }
            let is_new = is_after && !self.ids.contains_key(words[0]);
            let id = self.id(words[0], || Node { is_new, parent: block, ..node(words[2]) });
            self.diff[id].facts = if words[0].starts_with(char::is_uppercase) { id } else { 0 };
            self.diff.changes.created.extend(is_new.then_some(id));
            let old_block = std::mem::replace(&mut self.diff[id].parent, block);
            self.diff.changes.moved.extend((old_block != block).then_some((id, old_block)));
            order.push(id);
        }
        for words in lines.iter().filter(|words| words.len() > 2) {
            self.read_operands(self.ids[words[0]], &words[3..], is_after);
        }
        order
    }

    fn read_operands(&mut self, id: Id, words: &[&str], is_after: bool) {
        let start = self.diff.operands.len() as u32;
        for word in words {
            if let Some(old) = word.strip_prefix('=').map(|old| self.ids[old]) {
                self.diff[old].replacement = Some(id);
                self.diff.changes.replaced.push(old);
            } else if let Some(old) = word.strip_prefix('@') {
                self.diff.changes.located.push((id, self.ids[old]));
            } else {
                let class =
                    if word.parse::<i32>().is_ok() { Class::Constant } else { Class::Argument };
                let operand = self.id(word, || Node::new(Opcode::Other, class));
                self.diff.operands.push(operand);
            }
        }
        let new = start..self.diff.operands.len() as u32;
        let old = std::mem::replace(&mut self.diff[id].operands, new);
        if is_after && !self.diff[id].is_new && self.diff.slice(&old) != self.diff.operands(id) {
            self.diff.changes.rewired.push((id, old));
        }
    }

    fn new(profile: Profile, before: &str, after: &str) -> Self {
        let mut pair = Self { diff: Diff::new(), ids: FxHashMap::default() };
        let (before, after) = (pair.read(before, false), pair.read(after, true));
        for &id in before.iter().filter(|id| !after.contains(id)) {
            pair.diff[id].is_alive = false;
            let is_inst = pair.diff[id].class.is_inst();
            pair.diff.changes.deleted.extend(is_inst.then_some(id));
        }
        pair.diff.layouts.push(Layout { before, after, ..Layout::default() });
        (pair.diff.profile, pair.diff.changes.functions) = (profile, vec![0]);
        pair
    }

    fn name(&self, id: Id) -> &str {
        self.ids.iter().find(|each| *each.1 == id).map_or("?", |each| each.0)
    }

    /// What one rule proposes for labelled instructions.
    fn proposed(&self, rule: Rule) -> Vec<String> {
        let mut out = Proposals::default();
        rule(&self.diff, &mut out);
        let labelled = out.0.iter().filter(|it| self.diff[it.from].facts != 0);
        labelled
            .map(|it| format!("{} {:?} {}", self.name(it.from), it.tie, self.name(it.to)))
            .collect()
    }

    /// The plan, which must not depend on the order of the proposals.
    fn plan(&self) -> Plan {
        let mut reversed = propose(&self.diff);
        reversed.0.reverse();
        let [one, other] =
            [propose(&self.diff), reversed].map(|proposals| plan(&self.diff, proposals));
        assert_eq!(
            (&one.grants, &one.services, &one.endings),
            (&other.grants, &other.services, &other.endings)
        );
        one
    }

    fn grants(&self) -> Vec<(&str, Grant, &str)> {
        self.plan()
            .grants
            .into_iter()
            .map(|(from, to, grant)| (self.name(from), grant, self.name(to)))
            .collect()
    }

    fn ending(&self, name: &str) -> Option<Ending> {
        self.plan().endings.into_iter().find(|each| each.0 == self.ids[name]).unwrap().1
    }
}

#[test]
fn replacement() {
    let pair =
        Pair::new(PLAIN, "A = add x y; v = add x 1; L = load p", "b = add y x =A; v = add x 1 =L");
    assert_eq!(pair.proposed(direct::replacement), ["A Does b", "L Forwards v"]);
}

#[test]
fn location() {
    let pair = Pair::new(
        PLAIN,
        "C = memcpy p q; A = add x y",
        "g = gep q 4 @C; l = load g @C; A = add x y; b = add x 1 @A",
    );
    assert_eq!(pair.proposed(direct::location), ["C Serves g", "C Does l", "A Serves b"]);
}

#[test]
fn source_position() {
    let mut pair = Pair::new(
        PLAIN.hint(VECTORIZES),
        "A = load p; B = load q",
        "w = vload q; A = load p; B = load q",
    );
    pair.diff.changes.positions = ["A", "B", "w"].map(|name| (pair.ids[name], 7)).into();
    assert_eq!(pair.proposed(direct::source_position), ["B Does w"]);
}

#[test]
fn promoted_argument() {
    let mut pair = Pair::new(
        PLAIN,
        "L = load p; C = call q f",
        "l = load q @C; c = call l g @C; u = add value 1",
    );
    let [load, value, function] = ["L", "value", "g"].map(|name| pair.ids[name]);
    pair.diff[load].replacement = Some(value);
    pair.diff.changes.replaced.push(load);
    pair.diff.changes.arguments.insert(value, (function, 0));
    assert_eq!(pair.proposed(direct::promoted_argument), ["L Does l"]);
    assert!(!pair.grants().contains(&("C", Grant::Direct, "l")));
}

#[test]
fn expanded_access() {
    let pair = Pair::new(
        PLAIN,
        "o = load q; C = call p f",
        "o = load q; l = load p; d = add l o; r = phi d 0 =C",
    );
    assert_eq!(pair.proposed(direct::expanded_access), ["C Does l"]);
}

#[test]
fn a_folded_value_lives_on_in_its_user() {
    let pair = Pair::new(PLAIN, "B = and x 1; c = icmp B 0", "d = icmp x 0 =c");
    assert_eq!(pair.grants(), [("B", Grant::Direct, "d")]);
    let pair = Pair::new(PLAIN, "D = add x y; c = icmp D 0", "c = icmp x y");
    assert_eq!(pair.proposed(folded::folded), ["D Folds c"]);
    let pair = Pair::new(PLAIN, "W = vload p; e = add W 1", "n = load p =e");
    assert_eq!(pair.grants(), [("W", Grant::Direct, "n")]);
}

#[test]
fn a_value_that_was_not_needed_is_gone() {
    let pair = Pair::new(PLAIN, "a = add x 1; B = add y 1; s = select 1 a B", "a = add x 1 =s");
    assert_eq!((pair.grants(), pair.ending("B")), (vec![], Some(Ending::Unused)));
    let mut pair = Pair::new(PLAIN, "B = add y 1; s = and B 0", "");
    let user = pair.ids["s"];
    pair.diff[user].replacement = Some(CONSTANT);
    assert_eq!(pair.ending("B"), Some(Ending::Unused));
}

#[test]
fn merged_branch() {
    let pair =
        Pair::new(PLAIN, "B = br c t j; t: e = jump j; j: p = phi x y", "s = select c x y =p");
    assert_eq!(pair.proposed(folded::merged_branch), ["B Does s"]);
}

#[test]
fn same_place() {
    let pair = Pair::new(PLAIN, "A = store x p; B = store y p; C = store y q", "s = store z p");
    assert_eq!(pair.proposed(place::same_place), ["A Does s", "B Does s"]);
    let pair = Pair::new(CORRECT, "M = memcpy p q n intrinsic", "c = call p q n hook");
    assert_eq!(pair.proposed(place::same_place), ["M Does c"]);
}

#[test]
fn covering_access() {
    let mut pair =
        Pair::new(PLAIN.hint(RESIZES_ACCESSES), "A = store 0 a; B = store 0 b", "m = memset p");
    for (name, bytes) in [("A", 4..8), ("B", 8..12), ("m", 0..8)] {
        pair.diff.extents.insert(pair.ids[name], Extent { base: pair.ids["p"], bytes });
    }
    assert_eq!(pair.proposed(place::covering_access), ["A Does m"]);
}

#[test]
fn merged_store() {
    let pair = Pair::new(
        PLAIN,
        "A = store x p; t: B = store 0 p",
        "A = store x p; s = select c 0 x; B = store s p",
    );
    assert_eq!(pair.proposed(place::merged_store), ["A Does B"]);
}

#[test]
fn interleaved() {
    let scalar = "a = gep p 0; b = gep p 1; l = load a; M = load b; N = load q";
    let pair = Pair::new(
        PLAIN.hint(VECTORIZES),
        scalar,
        &format!("{scalar}; v: w = vload a @l; s = vshuffle w"),
    );
    assert_eq!(pair.proposed(groups::interleaved), ["M Does w"]);
}

#[test]
fn idiom() {
    let pair = Pair::new(
        PLAIN.hint(FINDS_IDIOMS),
        "j = jump h; h: L = load p; b = br L h x",
        "c = call p strlen",
    );
    assert_eq!(pair.proposed(groups::idiom), ["L Does c"]);
}

#[test]
fn variable() {
    let pair = Pair::new(
        PLAIN,
        "V = alloca; a = add x 1; S = store a V; l = load V",
        "a = add x 1 =l; u = store 0 p",
    );
    assert_eq!(
        (pair.grants(), pair.ending("S")),
        (vec![("V", Grant::Held, "a")], Some(Ending::NoEffect))
    );
}

#[test]
fn inlined_argument() {
    let mut pair = Pair::new(CORRECT.hint(INLINES), "P = add x 0; c = call x y f", "P = add x 0");
    pair.diff.parameters.insert(pair.ids["f"], vec![(1, pair.ids["P"])]);
    assert_eq!(pair.proposed(held::inlined_argument), ["P Holds y"]);
}

#[test]
fn inlined_body() {
    let profile = CORRECT.hint(INLINES);
    let pair = Pair::new(
        profile,
        "A = call f; n = load p; b = call f",
        "s = store 0 p; n = load p; t = store 0 p",
    );
    assert_eq!(pair.proposed(held::inlined_body), ["A Expands s"]);
    let pair = Pair::new(profile, "A = call f; b = call f", "s = store 0 p; t = store 0 p");
    assert_eq!((pair.plan().services, pair.ending("A")), (vec![], None));
}

#[test]
fn condition_and_serving_operand() {
    let pair = Pair::new(
        PLAIN,
        "C = icmp x 0; S = store x p",
        "C = icmp x 0; g = gep p 1; S = store x g; b = br C",
    );
    assert_eq!(pair.proposed(derived::condition), ["C Serves b"]);
    assert_eq!(pair.proposed(derived::serving_operand), ["S Serves g"]);
}

#[test]
fn loop_guard() {
    let rest = "h: L = br c h x; x: r = jump";
    let pair = Pair::new(
        PLAIN.hint(UNROLLS),
        &format!("j = jump h; {rest}"),
        &format!("g = br d h x; {rest}"),
    );
    assert_eq!(pair.proposed(derived::loop_guard), ["L Serves g"]);
}

#[test]
fn an_effect_is_gone_only_if_nothing_new_could_have_it() {
    let before = "a = add x 1; V = add a 1; S = store V p";
    assert_eq!(
        ["V", "S"].map(|name| Pair::new(PLAIN, before, "a = add x 1").ending(name)),
        [Some(Ending::NoEffect); 2]
    );
    for (profile, after) in [(PLAIN, "a = add x 1; c = call a f"), (UNKNOWN_PASS, "a = add x 1")] {
        assert_eq!(
            ["V", "S"].map(|name| Pair::new(profile, before, after).ending(name)),
            [None; 2]
        );
    }
}

#[test]
fn code_that_new_code_goes_around_is_reported() {
    let before = "j = jump o; o: S = store x p; k = jump e; e: T = store x q; r = jump";
    let after = "b = br c n o; n: t = store x y; m = jump e; o: S = store x p; k = jump e; e: T = store x q; r = jump";
    let pair = Pair::new(UNKNOWN_PASS, before, after);
    assert_eq!(pair.plan().bypassed, [pair.ids["S"]]);
}

#[test]
fn a_fact_follows_its_operand_and_its_block() {
    let pair = Pair::new(
        PLAIN,
        "A = add 5 x; j = jump b; b: c = call f; k = jump",
        "A = add x 5; c = call f; r = jump",
    );
    let [(id, before, _)] = parts::disturbed(&pair.diff)[..] else { panic!() };
    assert_eq!(
        parts::operand(&pair.diff, before, 1, id),
        Some(crate::fact::record::Place::Operand(0))
    );
    assert_eq!(parts::Blocks::new(&pair.diff).holder(pair.ids["b"]), Some(pair.ids["r"]));
}
