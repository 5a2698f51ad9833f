# shellcheck shell=bash
# The distribution's packages.

# True for root, and where sudo needs no password.
apt_may_install() { have apt-get && { ((EUID == 0)) || sudo -n true 2>/dev/null; }; }

as_root() { if ((EUID == 0)); then "$@"; else sudo "$@"; fi; }

apt_get() { as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 "$@" >&2; }

apt_update() {
  [[ -z ${apt_updated:-} ]] || return 0
  # One broken source must not hide the others.
  apt_get update || say "apt could not refresh all of its sources"
  apt_updated=yes
}

apt_offers() {
  apt_update
  apt-get --simulate --no-remove --no-install-recommends install "$@" >/dev/null 2>&1
}

# Installs those of the packages that are missing.
apt_install() {
  local package missing=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  apt_may_install || die "these packages are missing, and installing them needs root: ${missing[*]}"
  say "installing with apt: ${missing[*]}"
  apt_update
  apt_get install -y --no-remove --no-install-recommends "${missing[@]}"
}

# apt_unpack PACKAGE FOLDER: unpacks a package and what it lacks into a folder. Needs no root.
apt_unpack() {
  local package=$1 folder=$2 archive
  local state=$folder/apt
  local options=(-qq -o "Dir::State::lists=$state/lists" -o "Dir::Cache=$state" -o Debug::NoLocking=1)
  mkdir -p "$state/lists/partial" "$state/archives/partial"
  apt-get "${options[@]}" update || say "apt could not refresh all of its sources"
  apt-get "${options[@]}" install -y --download-only --reinstall --no-install-recommends "$package"
  for archive in "$state"/archives/*.deb; do dpkg-deb -x "$archive" "$folder"; done
  rm -rf "$state"
}
