#!/usr/bin/env bash
# A failed check of `waits` shows both lists in doctest, Catch2 and GoogleTest, with no set-up.
source "$(dirname "$0")/common.sh"

# failing_output FLAG...
failing_output() {
    g++ "${strict[@]}" "$root/test/checks/failed_check.cpp" "$@" -pthread -o program
    if ./program >output; then fail "the check passed"; fi
    cat output
}

failing_output | grep -F '[1s, 2s, 4s] == [1s, 2s, 5s]'
failing_output -DWITH_CATCH2 | grep -F '[1s, 2s, 4s] == [1s, 2s, 5s]'
failing_output -DWITH_GTEST -lgtest_main -lgtest | grep -oE 'Which is: .*' | xargs |
    grep -xF 'Which is: [1s, 2s, 4s] Which is: [1s, 2s, 5s]'
