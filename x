#!/usr/bin/env bash
# The project's commands. Each one is the script of the same name under scripts/.
set -euo pipefail

usage() {
  cat <<'END'
usage: [LLVM=17..22] ./x COMMAND

  demo [FILE...]         run the ready-made plugin on Lua, or on your C and C++ files
  test [ARGS...]         run every test; ARGS go to `cargo test`
  build [EXAMPLE]        build the ready-made plugin or an example, and print its path
  install PREFIX         put passwright, passwright-cc and passwright-c++ in PREFIX/bin
  llvm [--apt-llvm-org]  find or install LLVM and print its prefix
  bench [ROW...]         time the same work in C++ and in Rust, and print ratios
  lint                   check formatting, warnings, docs, scripts and bindings
  book                   build the manual as a book, check its links, and print its path
  bindings [--check]     regenerate the Rust declarations of the shims and of isl
END
}

case ${1:-} in
  demo | test | build | install | llvm | bench | lint | book | bindings)
    exec bash "$(dirname "${BASH_SOURCE[0]}")/scripts/$1" "${@:2}"
    ;;
  help | -h | --help) usage ;;
  *)
    [[ -z ${1:-} ]] || echo "error: unknown command \`$1\`" >&2
    usage >&2
    exit 2
    ;;
esac
