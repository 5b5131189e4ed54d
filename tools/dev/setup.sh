# shellcheck shell=bash
# Describes this machine to Bazel. Expects ROOT, the checkout.

CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/sluice
DEBIAN_RULES_CC=/usr/share/bazel/rules/cc

# shellcheck source=tools/dev/install.sh
source "$ROOT/tools/dev/install.sh"

in_root() { (cd "$ROOT" && "$@"); }

# Builds targets, and prints only errors and how long builds are getting on.
build() { in_root run_bazel build --ui_event_filters=-info,-warning "$@"; }

# Bazel loads rules_python even when nothing uses it, and Debian has none.
write_rules_python() {
  local folder=$CACHE/rules/rules_python rule
  [[ -f $folder/WORKSPACE ]] && return
  mkdir -p "$folder/python"
  for rule in py_binary py_library py_test; do
    printf 'def %s(**kwargs):\n    native.%s(**kwargs)\n' $rule $rule
  done >"$folder/python/defs.bzl"
  touch "$folder/python/BUILD" "$folder/WORKSPACE"
}

# The lines of a .bazelrc with which WORKSPACE mode needs no network.
workspace_mode_rc() {
  write_rules_python
  cat <<END
common --noenable_bzlmod
common --override_repository=rules_cc=$DEBIAN_RULES_CC
common --override_repository=bazel_skylib=/usr/share/bazel/tools/skylib
common --override_repository="rules_python=$CACHE/rules/rules_python"
END
}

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
  find_bazel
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
