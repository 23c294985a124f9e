# Installs from the tarball, deletes the source tree, and then uses what was installed. A git clone
# must have all that the tarball does. `make check-install` runs it.
tests=$(cd "$(dirname "$0")" && pwd)
. "$tests/../helpers/common.sh"
export MAKEFLAGS="-s -j$(nproc)"

quietly() {
    "$@" >"$scratch/log.txt" 2>&1 || fail "$*: $(tail -30 "$scratch/log.txt")"
}

# Unoptimised, since only the time to build matters here.
configure() {
    quietly ./configure --disable-lto --disable-dependency-tracking CFLAGS=-O0 CXXFLAGS=-O0 "$@"
}

# install_and_set_aside PREFIX MAKE_ARGS...: so that one installation cannot lean on another.
install_and_set_aside() {
    local prefix=$1
    shift
    quietly make install DESTDIR="$scratch/stage" "$@"
    [ -x "$scratch/stage$prefix/bin/pmusim" ] && [ ! -e "$prefix" ] || fail "DESTDIR was not obeyed"
    quietly make uninstall DESTDIR="$scratch/stage" "$@"
    expect "uninstall leaves nothing" "$(find "$scratch/stage" ! -type d -o -name '*pmusim*')" ""
    quietly make install "$@"
    mv "$prefix" "$prefix.aside"
}

name=install-test-$$
quietly make -C "$BUILD_DIR" dist distdir=$name
mv "$BUILD_DIR/$name.tar.gz" .
tar xf $name.tar.gz
cd $name
configure --prefix="$scratch/a prefix"
quietly make distdir
echo "ok: the tarball can make itself"
install_and_set_aside "$scratch/a prefix"
install_and_set_aside "$scratch/late" prefix="$scratch/late"
cd "$scratch"
rm -rf $name

for prefix in "$scratch/a prefix" "$scratch/late"; do
    mv "$prefix.aside" "$prefix"
    PMUSIM=$prefix/bin/pmusim bash "$tests/installed.sh" "$prefix"/share{,/man,/doc/pmusim} "$prefix/lib"
    [[ $prefix != */late ]] ||
        PKG_CONFIG_PATH=$prefix/lib/pkgconfig bash "$tests/systemc.sh" "$prefix/share/doc/pmusim"
    rm -rf "$prefix"
done

if [ ! -e "$SOURCE_DIR/.git" ]; then
    echo "SKIP: the git clone, since $SOURCE_DIR is not one"
    exit
fi
mkdir clone && cd clone # the files that a clone of the last commit would have
git -c safe.directory="$SOURCE_DIR" -C "$SOURCE_DIR" archive HEAD | tar x
quietly autoreconf --install
configure
quietly make distdir
echo "ok: the last commit has every file that the tarball ships"
