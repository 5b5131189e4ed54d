# shellcheck shell=bash
# Installs what the build needs and describes this machine to Bazel.

CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/sluice

in_root() { (cd "$ROOT" && "$@"); }
run_bazel() { JAVA_HOME=$CACHE/bazel/lib/jvm "$CACHE/bazel/bin/bazel-real" --output_user_root="$CACHE/bazel/share/bazel" "$@"; }
bazel_quietly() { run_bazel "$1" --ui_event_filters=-info --noshow_progress "${@:2}"; }

set_up() {
  local python=$CACHE/rules/rules_python rule
  if [[ ! -f $python/WORKSPACE ]]; then
    mkdir -p "$python/python"
    for rule in py_binary py_library py_test; do
      printf 'def %s(**kwargs):\n    native.%s(**kwargs)\n' $rule $rule
    done >"$python/python/defs.bzl"
    touch "$python/python/BUILD" "$python/WORKSPACE"
  fi
  cat >"$ROOT/.bazelrc.local" <<END
common --noenable_bzlmod
common --override_repository=rules_cc=/usr/share/bazel/rules/cc
common --override_repository=bazel_skylib=/usr/share/bazel/tools/skylib
common --override_repository=rules_python=$python
build --disk_cache=$CACHE/disk
test --test_env=SLUICE_SHARED=$(shared_folder)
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
