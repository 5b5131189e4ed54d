# shellcheck shell=bash
# Describes this machine to Bazel. Expects ROOT, the checkout.

CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/sluice

# shellcheck source=tools/dev/install.sh
source "$ROOT/tools/dev/install.sh"
# shellcheck source=tools/dev/offline.sh
source "$ROOT/tools/dev/offline.sh"

in_root() { (cd "$ROOT" && "$@"); }

# Builds targets, and prints only errors and how long builds are getting on.
build() { in_root run_bazel build --ui_event_filters=-info,-warning "$@"; }

# Bazel does not see the system's headers and programs change, so their
# versions go into every action's key.
cache_rc() {
  local packages versions
  mapfile -t packages < <(packages_of build)
  packages+=(libc6-dev 'libstdc++-*-dev' linux-libc-dev)
  versions=$(installed "${packages[@]}" | grep -E 'clang|lld|llvm|lib|compiler|g\+\+' | cksum)
  cat <<END
build --disk_cache="$CACHE/disk"
build --action_env=SLUICE_SYSTEM=${versions%% *} --host_action_env=SLUICE_SYSTEM=${versions%% *}
END
}

# Reference models that some tests use when they lie beside the checkout.
shared_folder() {
  local git_dir folder
  git_dir=$(git -C "$ROOT" rev-parse --path-format=absolute --git-common-dir 2>/dev/null) || git_dir=$ROOT/.git
  for folder in "${SLUICE_SHARED:-}" "$ROOT/../shared" "${git_dir%/*}/../shared"; do
    if [[ -d $folder ]]; then
      realpath "$folder"
      return
    fi
  done
}

# Makes Bazel ready, with the packages of these groups besides `build`.
set_up() {
  install_packages build "$@"
  find_bazel "$(<"$ROOT/.bazelversion")"
  SLUICE_SHARED=$(shared_folder)
  {
    echo "# Written by ./dev. Put your own settings in user.bazelrc."
    workspace_mode_rc
    cache_rc
    [[ -z $SLUICE_SHARED ]] || echo "build --test_env=\"SLUICE_SHARED=$SLUICE_SHARED\""
  } >"$ROOT/.bazelrc.local.$$"
  mv "$ROOT/.bazelrc.local.$$" "$ROOT/.bazelrc.local"
  if [[ $SLUICE_SHARED ]]; then export SLUICE_SHARED; else unset SLUICE_SHARED; fi
}
