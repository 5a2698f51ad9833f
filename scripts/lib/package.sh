# shellcheck shell=bash
# The crates that users depend on, as `cargo package` makes them.

# package_crates FOLDER: puts passwright in a new folder, and each other library in its `crates`.
# They stand as in a checkout, and find each other by relative paths.
package_crates() {
  local folder=$1 names name packages=(--package=passwright)
  mapfile -t names < <(cd "$ROOT/crates" && grep -L '^publish = false' -- */Cargo.toml | cut -d/ -f1)
  packages+=("${names[@]/#/--package=passwright-}")
  cargo package --quiet --allow-dirty --no-verify --exclude-lockfile "${packages[@]}" \
    --target-dir "$folder.archives" >&2
  unpack_crate "$folder.archives/package/passwright" "$folder"
  for name in "${names[@]}"; do
    unpack_crate "$folder.archives/package/passwright-$name" "$folder/crates/$name"
    # A package asks a registry for its dependencies.
    sed -i -E -e '/^\[.*dependencies\.passwright\]$/a path = "../.."' \
      -e 's|^\[.*dependencies\.passwright-(.*)\]$|&\npath = "../\1"|' "$folder/crates/$name/Cargo.toml"
  done
  rm -rf "$folder.archives"
}

# unpack_crate ARCHIVE FOLDER, where ARCHIVE lacks the version and the extension.
unpack_crate() {
  mkdir -p "$2"
  # cargo goes by the times of files, and the package gives each the same one.
  tar -xmf "$1"-[0-9]*.crate -C "$2" --strip-components=1
}
