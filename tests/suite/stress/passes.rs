//! LLVM's passes, known to the keeper or not, in random orders.

use fastrand::Rng;

use crate::{books, harness::*, support::*};

const PASSES: &str = "always-inline attributor cgscc(argpromotion) cgscc(attributor-cgscc) cgscc(inline) \
    constmerge deadargelim default<O1> default<O3> elim-avail-extern extract-blocks globaldce globalopt \
    hotcoldsplit internalize ipsccp iroutliner loop-extract mergefunc partial-inliner strip-dead-prototypes \
    function(adce) function(break-crit-edges) function(dse) function(early-cse) function(fix-irreducible) \
    function(gvn) function(gvn-hoist) function(instcombine<max-iterations=1000>) \
    function(jump-threading) function(loop-mssa(licm)) function(loop(indvars)) function(loop(loop-deletion)) \
    function(loop(loop-flatten)) function(loop(loop-idiom)) function(loop(loop-reduce)) \
    function(loop(loop-rotate)) function(loop(simple-loop-unswitch<nontrivial>)) function(loop-unroll) \
    function(loop-vectorize) function(lower-matrix-intrinsics) function(mergereturn) function(reg2mem) \
    function(scalarizer) function(sccp) function(simplifycfg) function(sroa) function(tailcallelim)";

#[test]
fn the_books_balance_after_every_pass() {
    let source = include_str!("../../programs/deletions.cpp");
    let inputs =
        ["-g0", "-g"].map(|debug| compile(source, &["-xc++", "-w", "-fenable-matrix", debug]));
    let passes: Vec<&str> = PASSES.split_whitespace().collect();
    for seed in seeds().take(number("PW_PASSES", 2 * passes.len())) {
        let (mut rng, round) = (Rng::with_seed(seed), seed as usize / passes.len());
        let mut module = load(&inputs[seed as usize % 2], books::register);
        let start = ["no-op-module", "function(sroa,simplifycfg,loop(loop-rotate))"][round % 2];
        let mut history = vec![start, passes[seed as usize % passes.len()]];
        history.extend((0..2).map(|_| passes[rng.usize(..passes.len())]));
        for pass in &history {
            let outcome = module.run(&format!("open-books,{pass},check-books"));
            outcome.unwrap_or_else(|error| panic!("seed {seed}, `{pass}` of {history:?}: {error}"));
        }
    }
}
