// Makes each reference to Polly and isl weak, so that a plugin built with their headers still loads
// into an LLVM without them. C++ cannot say this of another library's members, so here are their
// mangled names in every supported version. A name that the code does not use has no effect.
#ifndef PASSWRIGHT_POLLY_WEAK_H
#define PASSWRIGHT_POLLY_WEAK_H

#ifdef __ELF__
asm(".weak "
    "_ZN5polly12isAffineExprEPKN4llvm6RegionEPNS0_4LoopEPKNS0_4SCEVERNS0_15ScalarEvolutionEPNS0_"
    "9SetVectorINS0_11AssertingVHINS0_8LoadInstEEENS0_11SmallVectorISE_Lj0EEENS0_8DenseSetISE_NS0_"
    "12DenseMapInfoISE_vEEEELj0EEE\n"
    ".weak "
    "_ZN5polly12isAffineExprEPKN4llvm6RegionEPNS0_4LoopEPKNS0_4SCEVERNS0_15ScalarEvolutionEPNS0_"
    "9SetVectorINS0_11AssertingVHINS0_8LoadInstEEESt6vectorISE_SaISE_EENS0_8DenseSetISE_NS0_"
    "12DenseMapInfoISE_vEEEELj0EEE\n"
    ".weak _ZN5polly13ScopDetection17isMaxRegionInScopERKN4llvm6RegionEb\n"
    ".weak _ZN5polly13ScopDetection6detectERN4llvm8FunctionE\n"
    ".weak "
    "_ZN5polly13ScopDetectionC1ERKN4llvm13DominatorTreeERNS1_15ScalarEvolutionERNS1_8LoopInfoERNS1_"
    "10RegionInfoERNS1_9AAResultsERNS1_25OptimizationRemarkEmitterE\n"
    ".weak "
    "_ZN5polly4Scop8getPwAffEPKN4llvm4SCEVEPNS1_10BasicBlockEbPNS1_11SmallVectorINS_"
    "10AssumptionELj8EEE\n"
    ".weak _ZN5polly4ScopD1Ev\n"
    ".weak _ZN5polly8ScopInfo7getScopEPKN4llvm6RegionE\n"
    ".weak "
    "_ZN5polly8ScopInfoC1ERKN4llvm10DataLayoutERNS_13ScopDetectionERNS1_15ScalarEvolutionERNS1_"
    "8LoopInfoERNS1_9AAResultsERNS1_13DominatorTreeERNS1_15AssumptionCacheERNS1_"
    "25OptimizationRemarkEmitterE\n"
    ".weak _ZNK5polly12MemoryAccess28getOriginalAccessRelationStrB5cxx11Ev\n"
    ".weak _ZNK5polly13ScopDetection19getDetectionContextEPKN4llvm6RegionE\n"
    ".weak _ZNK5polly4Scop10getContextEv\n"
    ".weak _ZNK5polly4Scop11getScheduleEv\n"
    ".weak _ZNK5polly4Scop17getAssumedContextEv\n"
    ".weak _ZNK5polly4Scop17getInvalidContextEv\n"
    ".weak _ZNK5polly8ScopStmt11getBaseNameEv\n"
    ".weak _ZNK5polly8ScopStmt11getScheduleEv\n"
    ".weak _ZNK5polly8ScopStmt13getEntryBlockEv\n"
    ".weak _ZNK5polly8ScopStmt9getDomainEv\n"
    ".weak isl_map_coalesce\n"
    ".weak isl_map_free\n"
    ".weak isl_map_from_union_map\n"
    ".weak isl_map_gist_domain\n"
    ".weak isl_map_to_str\n"
    ".weak isl_pw_aff_free\n"
    ".weak isl_pw_aff_to_str\n"
    ".weak isl_set_copy\n"
    ".weak isl_set_free\n"
    ".weak isl_set_to_str\n"
    ".weak isl_union_map_copy\n"
    ".weak isl_union_map_free\n"
    ".weak isl_union_map_intersect_domain\n"
    ".weak isl_union_map_n_map\n"
    ".weak isl_union_set_from_set\n");
#endif

#endif
