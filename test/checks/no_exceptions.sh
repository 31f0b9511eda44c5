#!/usr/bin/env bash
# With exceptions off the library works, its log says why an attempt failed, and invalid options abort with the list of problems.
source "$(dirname "$0")/common.sh"

ulimit -c 0
# check_abort COMPILER...
check_abort() {
    "$@" "${strict[@]}" -fno-exceptions -fno-rtti "$root/test/checks/plain_program.cpp" -o program
    ./program
    local status=0
    ./program invalid 2>errors || status=$?
    ((status == 134)) || fail "$1: exit status $status, not an abort"
    grep -F 'retries (-1) must be 0 or more, or forever; min (30s) is above max (10s): set max too, or use every for a fixed wait' errors
}
check_abort g++
check_abort "${clang[@]}"

# logs WORDS COMPILER...: every kind of loop logs a failure with those words.
logs() {
    "${@:2}" "${strict[@]}" -fno-exceptions "$root/test/checks/log_without_exceptions.cpp" "${libraries[@]}" -o logger
    ./logger | diff - <(
        echo "attempt 0 failed, retrying in 1s: $1"
        echo "attempt 1 failed, retrying in 2s"
        echo "gave up (permanent) at attempt 2 after 3s: $1"
        echo "attempt 0 failed, retrying in 1s: $1"
        echo "gave up (exhausted) at attempt 1 after 1s: $1"
        echo "gave up (exhausted) at attempt 0 after 0s: $1"
    )
}
libraries=()
logs "Connection refused" g++ -fno-rtti
logs "Connection refused" "${clang_libcxx[@]}"
read -ra libraries < <(pkg-config --libs absl_status)
abseil_flags=(-DWITH_ABSEIL -Wno-cpp) # It includes <ciso646>, which has a #warning.
logs "UNAVAILABLE: down" g++ "${abseil_flags[@]}"
logs "UNAVAILABLE: down" "${clang[@]}" "${abseil_flags[@]}"
