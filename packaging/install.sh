#!/bin/sh
# Copies a build folder's installation to $DESTDIR$PREFIX, or removes it from there. A list of what
# was made goes with it, so that uninstalling and upgrading remove exactly that.
set -eu
umask 022

action=$1
package=lib/python3/dist-packages/tlc
heading='tlc installed files, version 1'

fail() {
    printf 'make %s: error: %s\n' "$action" "$1" >&2
    exit 1
}

# A shell leaves the ~ of PREFIX=~/.local alone unless it is bash.
case $PREFIX in
\~ | \~/*) PREFIX=$HOME${PREFIX#\~} ;;
/*) ;;
*) fail "PREFIX must be an absolute path, not '$PREFIX'" ;;
esac
root=${DESTDIR:-}${PREFIX%/}
case $root in /* | '') ;; *) root=$PWD/$root ;; esac
list=$root/share/tl/installed-files

# Folders end in a slash, and are listed before what they hold. One that is still in use stays.
remove_listed() {
    [ "$(head -n 1 "$list")" = "$heading" ] ||
        fail "$list does not start with '$heading'; remove it with the tlc that wrote it"
    if grep -qE '^/|(^|/)\.\.(/|$)' "$list"; then fail "$list names a file outside $root"; fi
    paths=$(sed 1d "$list" | tac)
    printf '%s\n' "$paths" | grep -v '/$' | (cd "$root/" && xargs -r -d '\n' rm -f --)
    rm "$list"
    [ ! -d "$root/$package" ] || find "$root/$package" -name __pycache__ -prune -exec rm -r {} +
    printf '%s\n' "$paths" | grep '/$' | (cd "$root/" && xargs -r -d '\n' rmdir -- 2>/dev/null) || :
}

if [ "$action" = uninstall ]; then
    [ -e "$list" ] || fail "tlc is not installed in $root; give the PREFIX and DESTDIR it was installed with"
    remove_listed
    echo "removed tlc from $root"
    exit
fi

cd "$2"
mkdir -p "$root/"
[ "$(cd "$root/" && pwd -P)" != "$(pwd -P)" ] || fail "$root is the build folder itself"
folders=$(find bin include lib share -name __pycache__ -prune -o -type d -print | LC_ALL=C sort)
files=$(find bin include lib share -name __pycache__ -prune -o ! -type d -print | LC_ALL=C sort)
for folder in $folders; do
    [ -e "$root/$folder" ] || folder=.
    if [ ! -d "$root/$folder" ] || [ ! -w "$root/$folder" ]; then
        fail "cannot write into $root/$folder; use sudo, or PREFIX=\$HOME/.local"
    fi
done

[ ! -e "$list" ] || remove_listed
made=$(for folder in $folders; do [ -d "$root/$folder" ] || echo "$folder/"; done)
printf '%s\n' "$folders" | (cd "$root/" && xargs mkdir -p)
printf '%s\n' "$heading" ${made:+"$made"} "$files" >"$list"
printf '%s\n' "$files" | tar -c -T - --mode=u=rwX,go=rX | tar -x -m --no-same-owner -C "$root/"
if [ "$action" = install-strip ]; then
    "${STRIP:-strip}" --remove-section=.comment "$root/bin/tlc"
    "${STRIP:-strip}" -D --strip-debug --remove-section=.comment "$root"/lib/libtl.a \
        "$root"/lib/libtl_tensix.a
    [ ! -d "$root/$package" ] || "${STRIP:-strip}" --strip-unneeded "$root/$package"/*.so
fi
echo "installed tlc in $root"
