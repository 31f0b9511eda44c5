#!/usr/bin/env bash
# usage: fuzz.sh options|retry_after [SECONDS]
source "$(dirname "$0")/common.sh"

case $1 in
options)
    samples=('retries=5, min=1m30.5s, max=2562047h, factor=1.5e0, jitter=additive(25%), seed=1'
        $'# note\r\npreset: "http"; increment = 9223372036854775807 ns\nfast_first=yes retries=forever')
    ;;
retry_after)
    samples=(1.5 'Sun, 06 Nov 1994 08:49:37 GMT' 'Sunday, 06-Nov-94 08:49:37 GMT' 'Sun Nov  6 08:49:37 1994')
    ;;
esac
mkdir corpus
for n in "${!samples[@]}"; do printf %s "${samples[n]}" >"corpus/$n"; done

"${clang[@]}" "${strict[@]}" -O1 -g -D_GLIBCXX_ASSERTIONS -fsanitize=fuzzer,address,undefined,float-cast-overflow \
    -fno-sanitize-recover=all "$root/test/fuzz/$1.cpp" -o fuzzer
./fuzzer -seed=1 -max_len=300 -max_total_time="${2:-5}" -print_final_stats=1 corpus
