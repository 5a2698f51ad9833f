# shellcheck shell=bash
# Settings and small helpers for every script. Only results go to stdout.
set -euo pipefail
shopt -s inherit_errexit

ROOT=$(CDPATH='' cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
export ROOT
# build/llvm.rs looks in the same folder.
CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/passwright
LLVM=${LLVM:-17}

say() { echo "passwright: $*" >&2; }
die() {
  echo "error: $*" >&2
  exit 1
}
have() { command -v "$1" >/dev/null; }

[[ $LLVM =~ ^(1[7-9]|2[0-2])$ ]] || die "LLVM must be a number from 17 to 22, not \`$LLVM\`"

# cached NAME COMMAND...: makes $CACHE/NAME, if it is missing, by running `COMMAND... FOLDER`.
# The folder gets its name only once it is whole, so an interrupted run leaves nothing to mistake.
cached() {
  local folder=$CACHE/$1
  shift
  [[ ! -d $folder ]] || return 0
  mkdir -p "$(dirname "$folder")"
  (
    flock 9
    [[ ! -d $folder ]] || exit 0
    rm -rf "$folder.partial"
    "$@" "$folder.partial" >&2
    mv "$folder.partial" "$folder"
  ) 9>"$folder.lock"
}
