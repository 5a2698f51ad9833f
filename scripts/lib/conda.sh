# shellcheck shell=bash
# conda-forge's packages, for users who may have no conda client, no Python and no root.

# conda_install NAME SPEC...: installs the packages into $CACHE/NAME, if that is missing.
conda_install() { cached "$1" conda_create "$@"; }

# conda_create NAME SPEC... FOLDER: fills a folder that is then renamed to $CACHE/NAME.
conda_create() {
  local prefix=$CACHE/$1 specs=("${@:2:$#-2}") folder=${!#}
  say "installing from conda-forge into $prefix: ${specs[*]}"
  if have micromamba; then
    micromamba create --quiet --yes --prefix "$folder" --relocate-prefix "$prefix" \
      --override-channels --channel conda-forge "${specs[@]}"
  else
    cached rattler get_rattler
    PYTHONPATH=$CACHE/rattler python_with_pip "$ROOT/scripts/lib/conda_create.py" \
      "$folder" "$prefix" "${specs[@]}"
  fi
}

get_rattler() {
  say "installing py-rattler, a conda client, with pip into $CACHE/rattler"
  python_with_pip -m pip install --quiet --disable-pip-version-check --only-binary :all: \
    --target "$1" 'py-rattler==0.30.*'
}

# Runs the user's Python if it has pip, or else the distribution's from our cache.
python_with_pip() {
  if python3 -m pip --version >/dev/null 2>&1; then
    python3 "$@"
    return
  fi
  have apt-get || die "getting packages from conda-forge needs micromamba, or Python 3 with pip"
  cached python get_python
  local tree=$CACHE/python python=/usr/bin/python3 triple
  [[ ! -x $tree$python ]] || python=$tree$python
  triple=$(uname -m)-linux-gnu
  LD_LIBRARY_PATH=$tree/usr/lib/$triple:$tree/lib/$triple \
    PYTHONPATH=$tree/usr/lib/python3/dist-packages${PYTHONPATH:+:$PYTHONPATH} "$python" "$@"
}

get_python() {
  say "unpacking the distribution's python3-pip into $CACHE/python"
  apt_unpack python3-pip "$1"
}
