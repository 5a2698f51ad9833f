//! The order of a function's blocks along its edges.

use rustc_hash::FxHashSet;

use super::{Block, Function};

impl<'ir> Function<'ir> {
    /// The blocks that can run, in the order of LLVM's `ReversePostOrderTraversal`: each comes
    /// before its successors, except along an edge that closes a cycle.
    pub fn reverse_post_order(self) -> Vec<Block<'ir>> {
        // LLVM's own traversal would crash on a block that lacks its terminator.
        let visit = |block: Block<'ir>| (block, block.successors().into_iter());
        let mut seen: FxHashSet<Block<'ir>> = self.entry().into_iter().collect();
        let (mut path, mut order) = (Vec::from_iter(self.entry().map(visit)), Vec::new());
        while let Some((block, successors)) = path.last_mut() {
            match successors.find(|&next| seen.insert(next)) {
                Some(next) => path.push(visit(next)),
                None => {
                    order.push(*block);
                    path.pop();
                }
            }
        }
        order.reverse();
        order
    }
}
