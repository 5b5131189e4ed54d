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

# Writes the module NAME, with these folders in it, and prints the flag that selects it.
write_module() {
  local folder=$CACHE/modules/$1
  rm -rf "$folder"
  mkdir -p "$folder"
  echo "module(name = \"$1\")" >"$folder/MODULE.bazel"
  (($# == 1)) || cp -r --no-preserve=mode,timestamps "${@:2}" "$folder"
  echo "common --override_module=\"$1=$folder\""
}

# The same for module mode. C++ needs only rules_cc and platforms; the rest must merely exist.
module_mode_rc() {
  local module platforms
  platforms=$(in_root run_bazel info install_base)/platforms
  mkdir -p "$CACHE/modules/registry"
  echo "common --enable_bzlmod --lockfile_mode=off --registry=\"file://$CACHE/modules/registry\""
  for module in apple_support buildozer protobuf rules_java rules_license rules_proto rules_python zlib; do
    write_module $module
  done
  write_module rules_cc $DEBIAN_RULES_CC/cc
  write_module platforms "$platforms"/{BUILD,cpu,host,os}
  echo 'use_repo(use_extension("//host:extension.bzl", "host_platform"), "host_platform")' \
    >>"$CACHE/modules/platforms/MODULE.bazel"
}
