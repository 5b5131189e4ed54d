#!/usr/bin/env bash
# Builds a release's example plugins from that release's own SDK, as their authors did then.
# usage: build_plugins.sh ARCHIVE CLANG OUTPUT_FOLDER
set -euo pipefail

archive=$(realpath "$1") clang=$(realpath "$2") output=$(realpath "$3")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
tar -xf "$archive" -C "$work" source
cd "$work/source"

embed() { # FUNCTION FILE
  printf 'inline absl::string_view %s() {\n static const unsigned char kData[] = {\n' "$1"
  printf '#embed "%s"\n};\n return {(const char*)kData, sizeof kData};\n}\n' "$2"
}

toy=examples/plugins/toy_chip
"$clang" --target=wasm64-unknown-unknown -O2 -ffreestanding -emit-llvm -Iplugins/api \
  -c $toy/runtime.c -o $toy/runtime.bc
embed ToyDescription toy.textproto >$toy/description.h
embed ToyRuntime runtime.bc >$toy/runtime.h

cxx=("$clang" --driver-mode=g++ -std=c++20 -fno-exceptions -fPIC -fvisibility=hidden -w -I. -Iplugins/api)
"${cxx[@]}" -c core/ir/{attributes,build,diagnostic,expr,ir,limits,ops,views}.cc core/support/*.cc \
  plugins/{codec,sdk}/*.cc passes/dma/*.cc
# These have the names of other files.
"${cxx[@]}" -c core/target/target.cc -o core_target.o
"${cxx[@]}" -c backends/host/run.cc -o host_run.o
"${cxx[@]}" -c backends/host/guarded_memory.cc

for plugin in $toy/toy_chip.cc examples/monorepo/compiler/double_buffer.cc; do
  "${cxx[@]}" -shared -Wl,-z,defs "$plugin" ./*.o -o "$output/old_$(basename "$plugin" .cc).so" \
    -labsl_{status,statusor,strings,cord,str_format_internal,raw_logging_internal,bad_optional_access,bad_variant_access,throw_delegate}
done
