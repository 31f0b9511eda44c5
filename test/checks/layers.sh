#!/usr/bin/env bash
# A folder of headers includes only the layers before it, and the root holds only what the manual names.
source "$(dirname "$0")/common.sh"
cd "$root/include/backoff"

declare -A rank=([base]=1 [schedule]=2 [range]=3 [run]=4 [attempt]=5 [live]=6 [queue]=6 [asio]=6 [text]=6)
for header in */*.hpp; do
    layer=${header%/*}
    [[ ${rank[$layer]-} ]] || fail "$header is in no layer"
    while read -r included; do
        other=${included%/*}
        [[ $other == "$layer" ]] || ((${rank[$other]-9} < ${rank[$layer]})) || fail "$header includes $included"
    done < <(sed -n 's|^#include <backoff/\(.*\)>.*|\1|p' "$header")
done
if grep -rn '^#include "' .; then fail "that include would escape this check"; fi

for header in *.hpp; do
    grep -qF "\`$header\`" "$root/docs/install.md" || fail "docs/install.md does not name $header"
done
