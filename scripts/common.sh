# shellcheck shell=bash
# Sourced by the scripts: moves to the project's root, and sets up builds.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
source scripts/dependencies.sh

# configure NAME MESON_OPTION...: sets up build/NAME, afresh if the options have changed.
configure() {
    local dir=build/$1
    shift
    [[ $(cat "$dir/options" 2>/dev/null) != "$CXX $*" ]] || return 0
    rm -rf "$dir"
    meson setup "$dir" -Dwerror=true -Ddebug=false "$@" >"$dir.log" || { cat "$dir.log"; return 1; }
    echo "$CXX $*" >"$dir/options"
}

# build NAME MESON_OPTION...
build() {
    configure "$@" || return
    ninja -C "build/$1" -k 0 -j "$(getconf _NPROCESSORS_ONLN)" >"build/$1.log" || { cat "build/$1.log"; return 1; }
}
