# shellcheck shell=bash
# Installs the tool, and wraps an installation as a tarball and a .deb.

# Programs that the tool starts; dpkg-shlibdeps finds the libraries.
DEB_PROGRAMS="clang-22, lld-22, qemu-user"
DEB_RECOMMENDS="qemu-system-arm"

install_tree() {
  local tree=$ROOT/bazel-bin/dist/bin/sluice.runfiles/sluice/dist file mode
  build //:sluice
  # The runfiles list today's files; bazel-bin may also hold older ones.
  find -L "$tree" -type f -printf '%P\n' | while read -r file; do
    if [[ $file == bin/* ]]; then mode=755; else mode=644; fi
    install -D -m $mode "$tree/$file" "$1/$file"
  done
}

# write_deb TREE VERSION FILE; it moves TREE away.
write_deb() {
  local work=${1%/*} libraries
  mkdir -p "$work/debian/sluice/DEBIAN"
  mv "$1" "$work/debian/sluice/usr"
  touch "$work/debian/control"
  libraries=$(cd "$work" && find debian/sluice -type f \( -name '*.so' -o -path '*/bin/*' \) \
    -exec dpkg-shlibdeps --warnings=0 -O {} +)
  cat >"$work/debian/sluice/DEBIAN/control" <<END
Package: sluice
Version: $2
Architecture: $(dpkg --print-architecture)
Maintainer: The Sluice authors <sluice@localhost>
Installed-Size: $(du -sk --apparent-size "$work/debian/sluice/usr" | cut -f1)
Depends: ${libraries#shlibs:Depends=}, $DEB_PROGRAMS
Recommends: $DEB_RECOMMENDS
Section: devel
Priority: optional
Description: ahead-of-time compiler for chips with a fast memory fed by DMA
 Compiles a TensorFlow Lite model or a hand-written loop into a static library
 and a C header. The code overlaps copies with compute and never allocates.
END
  quietly dpkg-deb --root-owner-group --build "$work/debian/sluice" "$3"
}

write_packages() (
  version=$(sed -n 's/^    version = "\(.*\)",$/\1/p' "$ROOT/MODULE.bazel")
  name=sluice-$version-linux-$HOSTTYPE
  deb=sluice_${version}_$(dpkg --print-architecture).deb
  SOURCE_DATE_EPOCH=$(git -C "$ROOT" log -1 --format=%ct 2>/dev/null || echo 0)
  export SOURCE_DATE_EPOCH
  umask 022
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT

  install_tree "$work/$name"
  tar -C "$work" --sort=name --owner=0 --group=0 --mtime="@$SOURCE_DATE_EPOCH" -czf "$work/$name.tar.gz" "$name"
  write_deb "$work/$name" "$version" "$work/$deb"
  mkdir -p "$1"
  mv "$work/$name.tar.gz" "$work/$deb" "$1"
  printf '%s\n' "$1/$name.tar.gz" "$1/$deb"
)
