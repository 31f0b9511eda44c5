# shellcheck shell=bash
# Sourced by common.sh: checks the compiler and CMake, and installs everything else that is missing.
# Debian's packages go into the system, and conda-forge's into build/conda.

export CXX=${CXX:-g++}
export PATH=$PWD/build/bin:$PATH
mkdir -p build/{bin,include}

exit_with_error() {
    echo "$*" >&2
    exit 1
}

# has_version PROGRAM MINIMUM_VERSION
has_version() {
    local version
    version=$("$1" --version 2>/dev/null | grep -oE '[0-9]+\.[0-9.]+' | sed -n 1p) &&
        printf '%s\n' "$2" "$version" | sort --check=quiet --version-sort
}

# require_compiler COMMAND: the command may include flags, as CXX does.
require_compiler() {
    $1 -std=c++23 -Iinclude -E -x c++ - &>/dev/null <<'CPP' && return
#include <backoff/base/toolchain.hpp>
#if __GNUC__ < 16 && __clang_major__ < 22
#error
#endif
CPP
    exit_with_error "The compiler '$1' is missing or too old. Install GCC 16 as g++, for example from conda-forge's gxx."
}

require_cmake() {
    has_version cmake 4.4 || exit_with_error "cmake is missing or too old. Install CMake 4.4."
}

# require_micromamba PURPOSE
require_micromamba() {
    command -v micromamba >/dev/null || exit_with_error "micromamba is not on the PATH. Install it$1."
}

# install_debian_packages PACKAGE...: installs those that are missing, and says so first.
install_debian_packages() {
    if ! command -v apt-get >/dev/null; then
        echo "This needs your system's equivalents of these Debian packages: $*"
        return
    fi
    local package missing=() as_root=()
    for package; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    echo "Installing with apt-get: ${missing[*]}"
    ((EUID == 0)) || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# install_conda_packages NAME PACKAGE...: installs into build/conda/NAME, unless that has been done.
install_conda_packages() {
    local name=$1 prefix=$PWD/build/conda/$1
    shift
    # The stamp includes the prefix, because an environment does not survive a move.
    [[ $(cat "$prefix/stamp" 2>/dev/null) != "$prefix $*" ]] || return 0
    require_micromamba " to get these packages from conda-forge: $*"
    echo "Installing with micromamba, into build/conda/$name: $*"
    rm -rf "$prefix"
    micromamba create -q -y -p "$prefix" --override-channels -c conda-forge "$@"
    echo "$prefix $*" >"$prefix/stamp"
}

# Prints the directory of doctest.h, or fails if the compiler finds none that is 2.5 or later.
find_doctest() {
    $CXX -isystem build/include -M -x c++ - 2>/dev/null <<'CPP' | grep -oE '[^ ]*/doctest/doctest\.h' | sed 's|/doctest\.h$||'
#include <doctest/doctest.h>
#if DOCTEST_VERSION < 20500
#error
#endif
CPP
}

# What every Meson build of the tests needs. Debian's Meson and doctest are too old.
install_test_tools() {
    local package missing=()
    has_version meson 1.12 || missing+=('meson>=1.12')
    find_doctest >/dev/null || missing+=('doctest>=2.5')
    ((${#missing[@]} == 0)) || require_micromamba ", or install these yourself: ${missing[*]}"
    for package in "${missing[@]}"; do install_conda_packages "${package%>=*}" "$package"; done

    # Links, so that the rest of each environment stays off the PATH and the include path.
    [[ ${missing[*]} != *meson* ]] || ln -sfn ../conda/meson/bin/meson build/bin/meson
    [[ ${missing[*]} != *doctest* ]] || ln -sfn ../conda/doctest/include/doctest build/include/doctest
    install_debian_packages ninja-build pkg-config librange-v3-dev libasio-dev libfmt-dev
}

# A cross compiler gets doctest and range-v3 from build/portable, and no other header of this system.
link_portable_headers() {
    mkdir -p build/portable
    ln -sf /usr/include/{range,meta,concepts,std} "$(realpath "$(find_doctest)")" build/portable
}
