# shellcheck shell=bash
# Installs what is missing: Debian packages, Bazel, buildifier and Python tools.

BUILDIFIER_VERSION=8.2.1
declare -A CHECKSUMS=(
  [bazel-7.7.1-linux-x86_64]=115a1b62be95f29e5821d4dddffba1b058905a48019b499919c285e7f708d5e2
  [bazel-7.7.1-linux-arm64]=71df04ec724f1b577f1f47ec9a6b81d13f39683f6c3215cacf45fdaf40b2c5c1
  [buildifier-linux-amd64]=6ceb7b0ab7cf66fceccc56a027d21d9cc557a7f34af37d2101edb56b92fcfa1a
  [buildifier-linux-arm64]=3baa1cf7eb41d51f462fdd1fff3a6a4d81d757275d05b2dd5f48671284e9a1a5
)

say() { echo "dev: $*" >&2; }
die() { say "$@" && exit 1; }
have() { command -v "$1" >/dev/null; }

# Runs a command, and shows its output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1) || { echo "$output" >&2 && die "failed: $*"; }
}

as_root() {
  if ((EUID == 0)); then
    "$@"
  elif have sudo; then
    sudo "$@"
  else
    die "run this as root, then try again: $*"
  fi
}

packages_of() {
  awk -v groups=" $* " 'index(groups, " " $1 " ") { for (i = 2; i <= NF; i++) print $i }' \
    "$ROOT/tools/dev/packages.txt" | sort -u
}

# Prints "NAME VERSION" for each of these packages that is installed.
installed() {
  { dpkg-query -W -f '${db:Status-Status} ${Package} ${Version}\n' "$@" 2>/dev/null || true; } |
    sed -n 's/^installed //p' | sort -u
}

install_packages() {
  local wanted missing
  mapfile -t wanted < <(packages_of "$@")
  have apt-get || die "set-up needs Debian's apt; docs/building.md says how to build elsewhere"
  mapfile -t missing < <(packages_of "$@" | grep -vxFf <(installed "${wanted[@]}" | cut -d' ' -f1))
  ((${#missing[@]})) || return 0
  say "installing ${missing[*]}"
  # One unreachable source must not stop us; the install says if a package is missing.
  as_root apt-get update -qq >&2 || true
  quietly as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
    -o DPkg::Lock::Timeout=300 "${missing[@]}"
}

# Fetches a program and checks it against CHECKSUMS: download URL FILE.
download() {
  local checksum=${CHECKSUMS[${1##*/}]:-}
  [[ $checksum ]] || die "no checksum is known for $1; put bazelisk or conda on the path"
  say "downloading $1"
  mkdir -p "${2%/*}"
  curl -fsSL --retry 2 -o "$2.part" "$1" || die "cannot download it; put ${2##*/} or conda on the path"
  if [[ $(sha256sum <"$2.part") != "$checksum  -" ]]; then
    rm "$2.part"
    die "$1 does not have the expected checksum"
  fi
  chmod +x "$2.part"
  mv "$2.part" "$2"
}

# Installs a conda-forge package, or fails: conda_install NAME VERSION FOLDER.
conda_install() {
  local conda
  for conda in micromamba mamba conda; do
    have $conda || continue
    say "installing $1 with $conda"
    $conda create -q -y -p "$3" --override-channels -c conda-forge "$1=$2" >/dev/null && return
    rm -rf "$3"
  done
  return 1
}

# Sets BAZEL to the command that runs a release: find_bazel VERSION.
find_bazel() {
  local version=$1
  local conda=$CACHE/bazel-$version release=$CACHE/bazel-$version/bazel
  if [[ ! -x $conda/bin/bazel-real && ! -x $release ]]; then
    if have bazelisk; then
      BAZEL=(env "USE_BAZEL_VERSION=$version" bazelisk) && return
    elif have bazel && [[ $(cd "$ROOT" && bazel --version 2>/dev/null) == "bazel $version"* ]]; then
      BAZEL=(bazel) && return
    fi
    conda_install bazel "$version" "$conda" || download \
      "https://github.com/bazelbuild/bazel/releases/download/$version/bazel-$version-linux-${HOSTTYPE/aarch64/arm64}" \
      "$release"
  fi
  if [[ -x $release ]]; then
    BAZEL=("$release")
  else
    # What conda's wrapper does, without splitting arguments at spaces.
    BAZEL=(env "JAVA_HOME=$conda/lib/jvm" "$conda/bin/bazel-real" "--output_user_root=$conda/share/bazel")
  fi
}

run_bazel() { "${BAZEL[@]}" "$@"; }

install_buildifier() {
  local arch=${HOSTTYPE/x86_64/amd64}
  PATH=$PATH:$CACHE/buildifier/bin
  have buildifier || conda_install buildifier 8 "$CACHE/buildifier" || download \
    "https://github.com/bazelbuild/buildtools/releases/download/v$BUILDIFIER_VERSION/buildifier-linux-${arch/aarch64/arm64}" \
    "$CACHE/buildifier/bin/buildifier"
}

# Keeps the environment $CACHE/venv/NAME in step with tools/dev/NAME-requirements.txt.
install_venv() {
  local venv=$CACHE/venv/$1 requirements=$ROOT/tools/dev/$1-requirements.txt
  cmp -s "$requirements" "$venv/requirements.txt" && return
  say "installing $(grep -v '^#' "$requirements" | xargs)"
  quietly python3 -m venv --clear "$venv"
  quietly "$venv/bin/pip" install -r "$requirements"
  cp "$requirements" "$venv/requirements.txt"
}
