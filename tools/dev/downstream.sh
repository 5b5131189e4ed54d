# shellcheck shell=bash
# Uses Sluice from outside the checkout: from its packages, and from another Bazel workspace.

# Workspaces that depend on Sluice are tested with this release too.
NEWEST_BAZEL=9.0.0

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

# With no other program to be found: use_installation PREFIX.
use_installation() {
  local sluice=$1/bin/sluice
  out_of_reach env PATH=/nowhere "$sluice" compile examples/digits/model.tflite --target=hexagon-v68 -o out
  out_of_reach env PATH=/nowhere "$sluice" run examples/digits/model.tflite --target=hexagon-v68
}

use_symbolizer() {
  echo 'int main(void) { return 0; }' >main.c
  cc -g -c main.c
  "$1/lib/sluice/tools/llvm-symbolizer-22" --obj=main.o 0 | grep 'main.c:1'
}

# A plugin needs only a compiler and the package.
use_sdk() {
  local flags
  read -ra flags < <(PKG_CONFIG_PATH=$1/lib/pkgconfig pkg-config --cflags --libs sluice-sdk)
  c++ -shared examples/monorepo/compiler/double_buffer.cc "${flags[@]}" -o double_buffer.so
  "$1/bin/sluice" run examples/digits/model.tflite --target=host --plugin=double_buffer.so
}

test_packages() {
  local prefix="$PWD/unpacked here"
  use_installation "$prefix"
  test -s "$prefix/share/doc/sluice/docs/cli.md"
  use_symbolizer "$prefix"
  grep -q qemu "$prefix/share/doc/sluice/notices/README.md"

  quietly apt-get install --simulate ./packages/*.deb
  dpkg-deb --extract packages/*.deb deb
  use_installation "$PWD/deb/usr"
  use_sdk "$PWD/deb/usr"

  /usr/bin/python3 -m venv --system-site-packages venv
  quietly venv/bin/pip install --no-index packages/*.whl
  use_installation "$PWD/venv"
  (cd checkout && out_of_reach env PATH=/nowhere "$WORK/venv/bin/python" python/tests/module_test.py)
}

test_pip() {
  /usr/bin/python3 -m venv from_git
  quietly from_git/bin/pip install "git+file://$WORK/sluice.git"
  use_installation "$PWD/from_git"
}

# in_root_of RELEASE SCRIPT
in_root_of() {
  # shellcheck disable=SC2016
  as_root unshare --mount bash -ec \
    'mount -t proc proc "$1/proc"; exec chroot "$1" env -i PATH=/usr/sbin:/usr/bin bash -ec "cd /work; $2"' - "$@"
}

# The wheel, and then the .deb, where there is nothing but Debian's least and Python.
test_roots() {
  local release mirror python use
  install_packages roots
  # shellcheck disable=SC2016
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | head -1)
  # shellcheck disable=SC2016
  use='for target in native hexagon-v68; do
    sluice run examples/digits/model.tflite --target=$target
  done; python3 python/tests/module_test.py'
  for release in bookworm trixie; do
    say "testing in a root of $release"
    quietly as_root debootstrap --variant=minbase --include=python3,python3-venv $release $release "$mirror"
    as_root cp -r checkout $release/work
    as_root cp packages/*.{deb,whl} $release/work
    python=$(in_root_of $release 'python3 --version')
    /usr/bin/python3 -m venv downloader
    quietly downloader/bin/pip download --only-binary=:all: --python-version="${python#* }" \
      --platform="manylinux_2_28_$HOSTTYPE" -d "numpy-$release" numpy
    as_root cp "numpy-$release"/* $release/work
    in_root_of $release "python3 -m venv /venv; . /venv/bin/activate; pip install -q --no-index ./*.whl; $use"
    in_root_of $release "dpkg -i ./*.deb; /venv/bin/pip install -q --no-index --target=/numpy numpy*.whl
      export PYTHONPATH=/numpy; $use"
    say "and with no C++ runtime"
    in_root_of $release "rm /usr/lib/*/libstdc++.so* /usr/lib/*/libgcc_s.so*
      sluice run examples/digits/model.tflite --target=hexagon-v68"
    as_root rm -rf $release
  done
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

# Adds the tarball to WORKSPACE or MODULE.bazel as the toolchain: use_prebuilt FILE HOW_TO_LOAD.
use_prebuilt() {
  cat >>"$1" <<END
$2
http_archive(
    name = "sluice_prebuilt",
    build_file = "@sluice//tools/bazel:prebuilt.BUILD",
    strip_prefix = "$(basename "$WORK"/packages/*.tar.gz .tar.gz)",
    url = "file://$(echo "$WORK"/packages/*.tar.gz)",
)
END
  echo "build --extra_toolchains=@sluice_prebuilt//:toolchain" >>user.bazelrc
}

# WORKSPACE mode and Bazel 9 take the prebuilt tool, and only analyse the build from source.
test_workspace() {
  enter_monorepo workspace
  run_bazel build --nobuild //...
  test_replacement
  use_prebuilt WORKSPACE 'load("@bazel_tools//tools/build_defs/repo:http.bzl", "http_archive")'
  test_monorepo
}

test_bazel9() {
  enter_monorepo bazel9
  find_bazel "$NEWEST_BAZEL"
  run_bazel build --nobuild //...
  use_prebuilt MODULE.bazel 'http_archive = use_repo_rule("@bazel_tools//tools/build_defs/repo:http.bzl", "http_archive")'
  test_monorepo
}

test_downstream() (
  WORK=$(mktemp -d)
  trap 'rm -rf "$WORK"' EXIT
  package "$WORK/packages" >/dev/null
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
