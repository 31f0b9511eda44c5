# shellcheck shell=bash disable=SC2034
# Sourced by the checks, which then run in an empty folder outside the checkout.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
cd "$root"
source test/checks/compilers.sh
PATH=$root/build/bin:$PATH # For the Meson that scripts/test may have installed.
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

warning_flags=(-Wall -Wextra -Wpedantic -Wconversion -Wshadow -Werror)
strict=(-std=c++23 "${warning_flags[@]}" -I"$root/include" -isystem "$root/build/include")

fail() {
    echo "$*" >&2
    exit 1
}

# block PAGE LANGUAGE N: prints that page's Nth code block in that language.
block() {
    awk -v fence="\`\`\`$2" -v wanted="$3" \
        '/^```/ { inside = $0 == fence && ++seen == wanted; next } inside' "$root/$1"
}

# hide_headers FOLDER: makes ./g++, which does not find that folder of /usr/include.
hide_headers() {
    mkdir system
    ln -s /usr/include/* system
    rm "system/$1"
    printf '#!/bin/sh\nexec g++ "$@" -nostdinc %s\n' "$(g++ -E -v -x c++ /dev/null 2>&1 |
        sed -n "s|^ /usr/include\$| $scratch/system|; s|^ \(/[^ ]*\)\$|-isystem \1|p" | xargs)" >g++
    chmod +x g++
}

# The files of the project that match the patterns, committed or not.
project_files() {
    git -C "$root" ls-files --cached --others --exclude-standard -- "$@"
}
