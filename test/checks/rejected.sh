#!/usr/bin/env bash
# usage: rejected.sh COMPILER...
source "$(dirname "$0")/common.sh"

export LC_ALL=C # For plain quotes.
source=$root/test/checks/rejected.cpp
# Clang reports a discarded [[nodiscard]] type as unused-value, and GCC as unused-result.
flags=(-std=c++23 -Werror=unused-{result,value} -DASIO_HAS_CO_AWAIT=1 -I"$root/include")

# Reading the headers is most of a case's time. Both compilers look for a .gch beside what they include.
printf '#include <%s>\n' backoff/{backoff,queue,testing}.hpp future >shared.hpp
"$@" "${flags[@]}" -x c++-header shared.hpp -o shared.hpp.gch
compile=("$@" "${flags[@]}" -fsyntax-only -include shared.hpp "$source")
"${compile[@]}"

cases=$(sed -n 's|^#.*defined(\(.*\)) *// says: |\1 |p' "$source")
[[ $(wc -l <<<"$cases") == $(grep -c 'says: ' "$source") ]] || fail "a case is not on one line"

# is_rejected NAME WORDS
is_rejected() {
    local defines=(-D"$1")
    [[ $1 != ASIO_* ]] || defines+=(-DWITH_ASIO)
    if "${compile[@]}" "${defines[@]}" 2>"$1.errors"; then fail "$1 compiled"; fi
    # Only the compiler's own lines, since it also quotes the source.
    grep -E '^[^ ]+: (error|note): ' "$1.errors" | grep -F -- "$2" >/dev/null || fail "$1 does not say '$2': $(cat "$1.errors")"
}

# Each core takes its share of the cases.
split -n "r/$(getconf _NPROCESSORS_ONLN)" - share_ <<<"$cases"
workers=()
for share in share_*; do
    while read -r name words; do is_rejected "$name" "$words"; done <"$share" &
    workers+=($!)
done
for worker in "${workers[@]}"; do wait "$worker"; done
