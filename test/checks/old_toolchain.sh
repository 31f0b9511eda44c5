#!/usr/bin/env bash
# A toolchain that is too old or incomplete gets one message, from the headers and from the scripts.
source "$(dirname "$0")/common.sh"

# expect_one_error HEADER COMPILER...
expect_one_error() {
    if "${@:2}" -I"$root/include" -fsyntax-only -x c++ - <<<"#include <backoff/$1>" 2>output; then
        fail "$*: compiled"
    fi
    # The fatal error is the #include that stops compilation.
    grep -E '^\S+ (fatal )?error: ' output | grep -vF 'fatal error: backoff needs C++23' >errors
    if [[ $(wc -l <errors) != 1 ]] || ! grep -q '#error.*C++23.*GCC 16' errors; then
        fail "$*: expected one #error, got: $(cat output)"
    fi
}

for path in "$root"/include/backoff/*.hpp; do
    header=${path##*/}
    for standard in c++17 c++20; do expect_one_error "$header" g++ -std=$standard; done
    [[ $header == delays.hpp ]] || expect_one_error "$header" arm-none-eabi-g++ -std=c++23
done

# expect_one_message PATTERN COMMAND...
expect_one_message() {
    if "${@:2}" &>output; then fail "${*:2}: succeeded"; fi
    if [[ $(wc -l <output) != 1 ]] || ! grep -q "$1" output; then
        fail "${*:2}: expected one line with '$1', got: $(cat output)"
    fi
}

mkdir -p checkout/test bin
cp -r "$root"/{include,scripts} checkout
cp -r "$root/test/checks" checkout/test
for script in demo test; do
    expect_one_message 'Install GCC 16' env CXX=arm-none-eabi-g++ "checkout/scripts/$script"
done

# A PATH with neither Meson, CMake nor micromamba.
for program in bash cat dirname g++ grep mkdir sed sort; do ln -s "$(command -v $program)" bin; done
expect_one_message 'micromamba.*meson>=1.12' env PATH="$scratch/bin" CXX=g++ checkout/scripts/test
expect_one_message 'micromamba' env PATH="$scratch/bin" checkout/scripts/test --all
