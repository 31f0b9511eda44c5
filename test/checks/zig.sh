#!/usr/bin/env bash
# Compiles, but cannot run, programs for macOS and FreeBSD.
source "$(dirname "$0")/common.sh"

(cd "$root/include" && printf '#include <%s>\n' backoff/*.hpp | grep -v asio) >ours.hpp
for target in aarch64-macos x86_64-freebsd; do
    for program in plain_program two_units; do
        "$root/build/conda/zig/bin/zig" c++ -target $target "${strict[@]}" -Wno-nullability-completeness -include ours.hpp \
            -c "$root/test/checks/$program.cpp" -o program.o
    done
done
