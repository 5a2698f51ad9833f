// Every test of LLVM's version lives here. The helpers are macros or templates, so that this file
// pulls none of LLVM's headers into the files that do not use them.
#ifndef PASSWRIGHT_COMPAT_H
#define PASSWRIGHT_COMPAT_H

#include "shim.h"
#include "llvm/Config/llvm-config.h"

#if LLVM_VERSION_MAJOR >= 22
#define PW_PASS_PLUGIN_HEADER "llvm/Plugins/PassPlugin.h"
#else
#define PW_PASS_PLUGIN_HEADER "llvm/Passes/PassPlugin.h"
#endif

// In 19, trunc gained nuw and nsw, and getelementptr gained nuw and nusw. `inbounds` implies nusw,
// which setIsInBounds(false) would leave behind.
#if LLVM_VERSION_MAJOR >= 19
#define PW_WRAPPING_INSTRUCTIONS llvm::OverflowingBinaryOperator, llvm::TruncInst
#define PW_GEP_HAS_NUW(GEP) (GEP)->hasNoUnsignedWrap()
template <typename Gep> bool setGepFlag(Gep &G, PwFlag Flag, bool On) {
  auto Old = G.getNoWrapFlags();
  if (Flag == PW_FLAG_INBOUNDS)
    G.setNoWrapFlags(On ? Old | Old.inBounds() : Old.withoutNoUnsignedSignedWrap());
  else if (Flag == PW_FLAG_NUW)
    G.setNoWrapFlags(On ? Old | Old.noUnsignedWrap() : Old.withoutNoUnsignedWrap());
  return Flag == PW_FLAG_INBOUNDS || Flag == PW_FLAG_NUW;
}
#else
#define PW_WRAPPING_INSTRUCTIONS llvm::OverflowingBinaryOperator
#define PW_GEP_HAS_NUW(GEP) false
template <typename Gep> bool setGepFlag(Gep &G, PwFlag Flag, bool On) {
  if (Flag == PW_FLAG_INBOUNDS)
    G.setIsInBounds(On);
  return Flag == PW_FLAG_INBOUNDS;
}
#endif

// The pass manager's models lost a template parameter in 19.
#if LLVM_VERSION_MAJOR >= 19
#define PW_PRESERVED_PARAMETER
#else
#define PW_PRESERVED_PARAMETER llvm::PreservedAnalyses,
#endif

// These intrinsics are declared to touch memory, but get no access in MemorySSA.
#if LLVM_VERSION_MAJOR >= 19
#define PW_INTRINSICS_WITHOUT_ACCESS                                                               \
  Intrinsic::assume, Intrinsic::experimental_noalias_scope_decl, Intrinsic::pseudoprobe,           \
      Intrinsic::allow_runtime_check, Intrinsic::allow_ubsan_check
#else
#define PW_INTRINSICS_WITHOUT_ACCESS                                                               \
  Intrinsic::assume, Intrinsic::experimental_noalias_scope_decl, Intrinsic::pseudoprobe
#endif

// Debug records left at the end of an emptied block would pass to the next block at its address.
#if LLVM_VERSION_MAJOR >= 19
#define PW_DROP_TRAILING_RECORDS(BLOCK)                                                            \
  if (llvm::DbgMarker *Trailing = (BLOCK)->getTrailingDbgRecords()) {                              \
    Trailing->eraseFromParent();                                                                   \
    (BLOCK)->deleteTrailingDbgRecords();                                                           \
  }
#else
#define PW_DROP_TRAILING_RECORDS(BLOCK)
#endif

// The place at which to split a block so that INST starts the second part, with or without the
// debug records before it.
#if LLVM_VERSION_MAJOR >= 19
#define PW_SPLIT_POINT(INST, TAKES_RECORDS)                                                        \
  [&] {                                                                                            \
    auto Place = (INST)->getIterator();                                                            \
    Place.setHeadBit(TAKES_RECORDS);                                                               \
    return Place;                                                                                  \
  }()
#else
#define PW_SPLIT_POINT(INST, TAKES_RECORDS) ((void)(TAKES_RECORDS), INST)
#endif

// From 18 to 20, each function says whether it has debug records or debug intrinsics.
#if LLVM_VERSION_MAJOR >= 18 && LLVM_VERSION_MAJOR <= 20
#define PW_COPY_DEBUG_FORMAT(FROM, TO) (TO)->IsNewDbgInfoFormat = (FROM)->IsNewDbgInfoFormat;
#else
#define PW_COPY_DEBUG_FORMAT(FROM, TO)
#endif

// Since 20, typeIncompatible also compares the width of a `range` with the type's.
#if LLVM_VERSION_MAJOR >= 20
#define PW_TYPE_WITH_ATTRIBUTE(TYPE, A) TYPE, llvm::AttributeSet::get((TYPE)->getContext(), {A})
#else
#define PW_TYPE_WITH_ATTRIBUTE(TYPE, A) TYPE
#endif

#if LLVM_VERSION_MAJOR >= 21
#define PW_NO_CAPTURE(CONTEXT)                                                                     \
  llvm::Attribute::getWithCaptureInfo(CONTEXT, llvm::CaptureInfo::none())
#else
#define PW_NO_CAPTURE(CONTEXT) llvm::Attribute::get(CONTEXT, llvm::Attribute::NoCapture)
#endif

// What a location holds besides its place, as further arguments to DILocation::get.
#if LLVM_VERSION_MAJOR >= 21
#define PW_LOCATION_DETAILS(AT) (AT)->isImplicitCode(), (AT)->getAtomGroup(), (AT)->getAtomRank()
#else
#define PW_LOCATION_DETAILS(AT) (AT)->isImplicitCode()
#endif

// Calls VISIT with each debug intrinsic or record that describes VALUE.
#if LLVM_VERSION_MAJOR >= 22
#define PW_FOR_EACH_DEBUG_USER(VALUE, VISIT)                                                       \
  llvm::SmallVector<llvm::DbgVariableRecord *> Records;                                            \
  llvm::findDbgUsers(VALUE, Records);                                                              \
  llvm::for_each(Records, VISIT)
#elif LLVM_VERSION_MAJOR >= 19
#define PW_FOR_EACH_DEBUG_USER(VALUE, VISIT)                                                       \
  llvm::SmallVector<llvm::DbgVariableIntrinsic *> Intrinsics;                                      \
  llvm::SmallVector<llvm::DbgVariableRecord *> Records;                                            \
  llvm::findDbgUsers(Intrinsics, VALUE, &Records);                                                 \
  llvm::for_each(Intrinsics, VISIT);                                                               \
  llvm::for_each(Records, VISIT)
#else
#define PW_FOR_EACH_DEBUG_USER(VALUE, VISIT)                                                       \
  llvm::SmallVector<llvm::DbgVariableIntrinsic *> Intrinsics;                                      \
  llvm::findDbgUsers(Intrinsics, VALUE);                                                           \
  llvm::for_each(Intrinsics, VISIT)
#endif

#if LLVM_VERSION_MAJOR >= 18
#define PW_IS_SCALABLE(SIZE) (SIZE).isScalable()
#define PW_GEP_STRIDE(STEP, LAYOUT) (STEP).getSequentialElementStride(LAYOUT)
#else
#define PW_IS_SCALABLE(SIZE) false
#define PW_GEP_STRIDE(STEP, LAYOUT) (LAYOUT).getTypeAllocSize((STEP).getIndexedType())
#endif

// LazyValueInfo's answer as an optional<bool>, and the arguments of isKnownNonZero.
#if LLVM_VERSION_MAJOR >= 19
#define PW_LAZY_TRUTH(RESULT)                                                                      \
  (llvm::isa_and_present<llvm::ConstantInt>(RESULT) ? std::optional((RESULT)->isOneValue())        \
                                                    : std::nullopt)
#define PW_NON_ZERO_QUERY(DL, AC, AT, DT) llvm::SimplifyQuery(DL, DT, AC, AT)
#else
#define PW_LAZY_TRUTH(RESULT)                                                                      \
  ((RESULT) != llvm::LazyValueInfo::Unknown ? std::optional((RESULT) == llvm::LazyValueInfo::True) \
                                            : std::nullopt)
#define PW_NON_ZERO_QUERY(DL, AC, AT, DT) DL, 0, AC, AT, DT
#endif

// In 21, ValueTracking's depth parameter moved to the end, and the last parameter of
// DependenceInfo::depends came to ask for answers that hold only under assumptions.
#if LLVM_VERSION_MAJOR >= 21
#define PW_EARLY_DEPTH
#define PW_DEPENDS_MODE /*UnderRuntimeAssumptions=*/ false
#else
#define PW_EARLY_DEPTH 0,
#define PW_DEPENDS_MODE /*PossiblyLoopIndependent=*/ true
#endif

#if LLVM_VERSION_MAJOR >= 22
#define PW_EXPANDER_LAYOUT(SE)
#else
#define PW_EXPANDER_LAYOUT(SE) (SE).getDataLayout(),
#endif

#endif
