# shellcheck shell=bash
# Uses Sluice from outside the checkout: from its packages, and from another Bazel workspace.

# Runs a command to which the checkout and Bazel's cache look empty, where the kernel allows it.
out_of_reach() {
  local hidden=("$ROOT" "$CACHE" "$(in_root run_bazel info output_base)")
  if unshare --map-root-user --mount true 2>/dev/null; then
    # shellcheck disable=SC2016
    unshare --map-root-user --mount bash -ec \
      'for f in "${@:1:3}"; do [[ ! -d $f ]] || mount -t tmpfs none "$f"; done; exec "${@:4}"' \
      - "${hidden[@]}" "$@"
  else
    say "no user namespaces here, so the checkout stays in reach"
    "$@"
  fi
}

# use_installation PREFIX
use_installation() {
  local sluice=$1/bin/sluice
  out_of_reach "$sluice" compile examples/digits/model.tflite --target=hexagon-v68 -o out
  out_of_reach "$sluice" run examples/digits/model.tflite --target=hexagon-v68
}

test_packages() {
  use_installation "$PWD/unpacked here"
  quietly apt-get install --simulate ./packages/*.deb
  dpkg-deb --extract packages/*.deb deb
  use_installation "$PWD/deb/usr"
}

# Commits the checkout as it is now, so that a git URL gives what is being tested.
snapshot() {
  local git=(git --git-dir="$PWD/sluice.git" --work-tree="$ROOT")
  git init -q --bare sluice.git
  "${git[@]}" add --all "$ROOT"
  "${git[@]}" -c user.name=test -c user.email=test@localhost -c commit.gpgsign=false commit -qm test
  "${git[@]}" rev-parse HEAD
}

# Enters a copy of examples/monorepo that depends on the snapshot: enter_monorepo MODE.
enter_monorepo() {
  cp -rL examples/monorepo "$1"
  cd "$1" || exit
  sed -i "s|file:///path/to/sluice|file://$WORK/sluice.git|; s|\"COMMIT\"|\"$COMMIT\"|" WORKSPACE MODULE.bazel
  { "$1_mode_rc" && cache_rc; } >user.bazelrc
  # Only to save time: the compiler, built for this test alone, need not be optimised.
  echo "build --host_compilation_mode=fastbuild --test_output=errors" >>user.bazelrc
  echo "common --show_progress_rate_limit=60" >>user.bazelrc
  trap 'run_bazel clean --expunge 2>/dev/null' EXIT
}

test_monorepo() {
  local golden=compiler/testdata/loops.golden
  run_bazel test //...
  run_bazel build //models:digits --define=chip=dsp --output_groups=report
  grep -q '"name": "vtcm", "used": [0-9]*, "size": 65536' bazel-bin/models/digits.report.json

  say "a stale golden file must fail, and its update must mend it"
  echo stale >>$golden
  if run_bazel test //compiler:golden_test >stale.log 2>&1; then die "it passed"; fi
  grep -qx -- -stale stale.log
  grep -q "bazel run //compiler:golden_test.update" stale.log
  run_bazel run //compiler:golden_test.update
  cmp $golden "$WORK/examples/monorepo/$golden"
}

# A workspace's own libraries must leave no trace of the system's.
test_replacement() {
  mkdir -p vendored
  echo 'cc_library(name = "vendored", visibility = ["//visibility:public"])' >vendored/BUILD
  local library flags=() deps
  for library in absl llvm protobuf; do flags+=("--@sluice//third_party:$library=//vendored"); done
  deps=$(run_bazel cquery "${flags[@]}" 'deps(//models:digits)')
  grep -q '^//vendored' <<<"$deps"
  if grep -E 'system_(absl|llvm|protobuf)' <<<"$deps"; then die "the system's libraries are still used"; fi
}

# Module mode builds Sluice from source, with the system's default compiler and none of our flags.
test_module() {
  enter_monorepo module
  mkdir examples
  cp -r "$WORK/examples/plugins" examples # They too must need only what is public.
  test_monorepo
}

# WORKSPACE mode takes the prebuilt tool, and only analyses the build from source.
test_workspace() {
  enter_monorepo workspace
  run_bazel build --nobuild //...
  test_replacement
  cat >>WORKSPACE <<END
load("@bazel_tools//tools/build_defs/repo:http.bzl", "http_archive")
http_archive(
    name = "sluice_prebuilt",
    build_file = "@sluice//tools/bazel:prebuilt.BUILD",
    strip_prefix = "$(basename "$WORK"/packages/*.tar.gz .tar.gz)",
    url = "file://$(echo "$WORK"/packages/*.tar.gz)",
)
END
  echo "build --extra_toolchains=@sluice_prebuilt//:toolchain" >>user.bazelrc
  test_monorepo
}

test_downstream() (
  WORK=$(mktemp -d)
  trap 'rm -rf "$WORK"' EXIT
  write_packages "$WORK/packages" >/dev/null
  cd "$WORK" || exit
  COMMIT=$(snapshot)
  git clone -q sluice.git checkout
  ln -s checkout/examples examples
  mkdir "unpacked here"
  tar -xf packages/*.tar.gz -C "unpacked here" --strip-components=1
  for part; do
    say "testing $part"
    ("test_$part")
  done
)
