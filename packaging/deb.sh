#!/bin/sh
# usage: deb.sh BUILD VERSION -lLIBRARY...
# Packs what has been built for the Debian release that it was built on.
set -eu
umask 022

build=$(cd "$1" && pwd)
version=$2
shift 2
architecture=$(dpkg --print-architecture)
package=$build/tlc_${version}_$architecture.deb
: "${DEBFULLNAME:=tlc}" "${DEBEMAIL:=tlc@example.invalid}"
: "${SOURCE_DATE_EPOCH:=$(git log -1 --format=%ct 2>/dev/null || stat -c %Y Makefile)}"
export SOURCE_DATE_EPOCH

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
tree=$work/debian/tlc
usr=$tree/usr
DESTDIR=$tree PREFIX=/usr packaging/install.sh install-strip "$build" >/dev/null
cd "$work"

# Debian's own places, and its own list of files.
rm "$usr/share/tl/installed-files" "$usr/share/doc/tlc/LICENSE"
mv "$usr/share/zsh/site-functions" "$usr/share/zsh/vendor-completions"
cat >"$usr/share/doc/tlc/copyright" <<END
Copyright: the authors of tlc.

tlc is under the Apache License 2.0; see /usr/share/common-licenses/Apache-2.0.
Unless it was built without LLVM, /usr/bin/tlc includes parts of LLVM, under the
same licence with the LLVM exceptions, and of GCC's runtime libraries, under
/usr/share/common-licenses/GPL-3 with the GCC Runtime Library Exception.
END
cat >"$usr/share/doc/tlc/changelog" <<END
tlc ($version) unstable; urgency=medium

  * Version $version.

 -- $DEBFULLNAME <$DEBEMAIL>  $(date -u -R -d "@$SOURCE_DATE_EPOCH")
END
gzip -9n "$usr"/share/man/*/* "$usr/share/doc/tlc/changelog"

# tlc needs its shared libraries, and users' programs need those that libtl.a calls.
mkdir "$tree/DEBIAN"
touch debian/control
depends=$(dpkg-shlibdeps -O "$usr/bin/tlc")
depends="${depends#shlibs:Depends=}, gcc | c-compiler, binutils, libc6-dev"
for library in "$@"; do
    # shellcheck disable=SC2086 # CC may have several words
    file=$(${CC:-cc} -print-file-name="lib${library#-l}.so")
    [ -e "$file" ] || continue # a part of libc
    owner=$(dpkg-query -S "$(realpath -s "$file")")
    case "$depends," in *" ${owner%%:*},"*) ;; *) depends="$depends, ${owner%%:*}" ;; esac
done

cat >"$tree/DEBIAN/control" <<END
Package: tlc
Version: $version
Architecture: $architecture
Maintainer: $DEBFULLNAME <$DEBEMAIL>
Installed-Size: $(du -sk --apparent-size "$usr" | cut -f 1)
Depends: $depends
Recommends: g++ | c++-compiler, make, pkgconf
Suggests: cmake, python3 (>= 3.11), python3-numpy
Section: devel
Priority: optional
Description: ahead-of-time compiler for tile kernels
 tlc compiles kernels, written as formulas or as loops over tiles, to native
 code, plain C, or C++ for Tenstorrent's Tensix cores. This package also has the
 runtime library, the Tensix simulator, a Python package, and rules for make
 and CMake.
END
(cd "$tree" && find usr -type f | LC_ALL=C sort | xargs md5sum >DEBIAN/md5sums)
dpkg-deb --root-owner-group --build "$tree" "$work/tlc.deb" >/dev/null
mv "$work/tlc.deb" "$package"
echo "$package"
