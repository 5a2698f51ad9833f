# shellcheck shell=bash
# Finds LLVM $LLVM, in the same order as build/llvm.rs, and points cargo at it.

case $LLVM in
  17) PREFIX_VARIABLE=LLVM_SYS_170_PREFIX ;;
  *) PREFIX_VARIABLE=LLVM_SYS_${LLVM}1_PREFIX ;;
esac

# Prints the prefix of each LLVM of our major that has headers.
llvm_candidates() {
  local config
  local configs=("/usr/lib/llvm-$LLVM/bin/llvm-config" "llvm-config-$LLVM" llvm-config
    "$CACHE/llvm-$LLVM/bin/llvm-config")
  [[ -z ${!PREFIX_VARIABLE:-} ]] || configs=("${!PREFIX_VARIABLE}/bin/llvm-config")
  for config in "${configs[@]}"; do
    if [[ $("$config" --version 2>/dev/null) == "$LLVM".* &&
      -f $("$config" --includedir)/llvm/IR/PassManager.h ]]; then
      "$config" --prefix
    fi
  done
}

llvm_has_tools() {
  [[ -x $1/bin/opt && -x $1/bin/clang && -x $1/bin/ld.lld && -f $1/include/clang/AST/Expr.h ]] &&
    [[ -x $1/bin/FileCheck || -x $1/libexec/llvm/FileCheck ]]
}

# Prints the first prefix that has all that the tests need, or nothing.
llvm_find() {
  local prefix
  while IFS= read -r prefix; do
    if llvm_has_tools "$prefix"; then
      echo "$prefix"
      return
    fi
  done < <(llvm_candidates)
}

# Gets LLVM, enters the checkout, and sets PREFIX, TARGET and CARGO_OPTIONS.
use_llvm() {
  have cargo || die "cargo is not on PATH; install Rust first"
  PREFIX=$(bash "$ROOT/scripts/llvm")
  # Setting the variable makes cargo rebuild, so do it only where build.rs would choose another.
  [[ $(llvm_candidates | sed -n 1p) == "$PREFIX" ]] || export "$PREFIX_VARIABLE=$PREFIX"
  TARGET=$(realpath -m "${CARGO_TARGET_DIR:-$ROOT/target}")
  # 17 is the default feature, and shares its folder with plain cargo.
  ((LLVM == 17)) || TARGET+=/llvm$LLVM
  # shellcheck disable=SC2034
  CARGO_OPTIONS=(--target-dir "$TARGET" --no-default-features --features "llvm$LLVM")
  cd "$ROOT" || exit
}
