# shellcheck shell=bash
# Stands in for the rule sets that Bazel would download.

DEBIAN_RULES_CC=/usr/share/bazel/rules/cc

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

# Writes the module NAME in $MODULES, with these folders in it, and prints the flag that selects it.
write_module() {
  local folder=$MODULES/$1
  rm -rf "$folder"
  mkdir -p "$folder"
  echo "module(name = \"$1\")" >"$folder/MODULE.bazel"
  (($# == 1)) || cp -r --no-preserve=mode,timestamps "${@:2}" "$folder"
  echo "common --override_module=\"$1=$folder\""
}

# Adds a file to a module, from standard input: add_to_module PATH.
add_to_module() {
  mkdir -p "$MODULES/${1%/*}"
  touch "$MODULES/${1%/*}/BUILD"
  cat >"$MODULES/$1"
}

write_modules_of_bazel_7() {
  write_module rules_cc $DEBIAN_RULES_CC/cc
  write_module rules_proto
}

# It has neither shell nor C++ rules of its own.
write_modules_of_bazel_9() {
  write_module rules_cc
  write_module rules_shell
  add_to_module rules_cc/cc/defs.bzl <"$ROOT/tools/dev/offline/rules_cc.bzl"
  # Its own uses are for coverage.
  add_to_module rules_shell/shell/sh_binary.bzl <<END
def sh_binary(name, srcs, **kwargs):
    native.filegroup(name = name, srcs = srcs)
END
}

# The same for module mode, under Bazel 7, or with `9`, under Bazel 9. C++ needs only rules_cc and
# platforms; the rest must merely exist.
module_mode_rc() {
  local MODULES=$CACHE/modules${1:-} module platforms
  platforms=$(in_root run_bazel info install_base)/platforms
  mkdir -p "$MODULES/registry"
  echo "common --enable_bzlmod --lockfile_mode=off --registry=\"file://$MODULES/registry\""
  for module in apple_support buildozer protobuf rules_java rules_license rules_python zlib; do
    write_module $module
  done
  "write_modules_of_bazel_${1:-7}"
  write_module platforms "$platforms"/{BUILD,cpu,host,os}
  echo 'use_repo(use_extension("//host:extension.bzl", "host_platform"), "host_platform")' \
    >>"$MODULES/platforms/MODULE.bazel"
}

bazel9_mode_rc() { module_mode_rc 9; }
