//! The analyses of LLVM's that the walker and its proofs share.

use passwright::{
    analysis::*,
    ir::{Type, TypeKind},
};

#[derive(Clone, Copy)]
pub(super) struct Analyses<'a, 'ir> {
    pub alias: AliasAnalysis<'a, 'ir>,
    pub dominators: DominatorTree<'a, 'ir>,
    pub evolution: ScalarEvolution<'a, 'ir>,
    pub layout: DataLayout<'ir>,
    pub loops: LoopInfo<'a, 'ir>,
}

impl<'ir> Analyses<'_, 'ir> {
    /// Whether ScalarEvolution models every bit of the type.
    pub fn is_plain(self, ty: Type<'ir>) -> bool {
        match ty.kind() {
            TypeKind::Pointer { address_space } => {
                self.layout.pointer_bits(address_space) == self.layout.index_bits(address_space)
            }
            _ => ty.is_int(),
        }
    }
}
