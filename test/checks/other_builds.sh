#!/usr/bin/env bash
# The library beside other projects' headers and build settings.
source "$(dirname "$0")/common.sh"

two_units=$root/test/checks/two_units.cpp
(cd "$root/include" && printf '#include <%s>\n' backoff/*.hpp) >ours.hpp

echo "libstdc++'s debug mode"
g++ "${strict[@]}" -D_GLIBCXX_DEBUG -include ours.hpp "$root/test/checks/plain_program.cpp" -o debug_mode
./debug_mode

echo "a system that has threads and a clock, and no name that we know"
run_unnamed_system() {
    "$@" "${strict[@]}" -U__unix__ "$root/test/checks/unnamed_system.cpp" -o unnamed_system
    ./unnamed_system
}
run_unnamed_system g++
run_unnamed_system "${clang_libcxx[@]}"

echo "before and after Qt"
read -ra qt < <(pkg-config --cflags Qt6Core | sed 's/-I/-isystem /g')
echo 'void signal_for_ever() { forever { emit backoff::retry({.retries = backoff::unlimited}, [] {}); } }' >qt.cpp
g++ "${strict[@]}" "${qt[@]}" -fPIC -fsyntax-only -include QtCore/QtCore -include ours.hpp qt.cpp
g++ "${strict[@]}" "${qt[@]}" -fPIC -fsyntax-only -include ours.hpp -include QtCore/QtCore qt.cpp

echo "an Asio that cannot cancel gets one error"
hide_headers boost
if ./g++ "${strict[@]}" -DBACKOFF_BOOST_ASIO -fsyntax-only -include backoff/asio.hpp -x c++ /dev/null 2>errors; then
    fail "it compiled"
fi
[[ $(grep -c 'error:' errors) == 1 ]] || fail "$(cat errors)"
grep -F 'Boost 1.77' errors

echo "BACKOFF_NO_FMT keeps out a spdlog that is merely installed"
mkdir -p unused/spdlog/fmt/bundled
echo '#error it was included' | tee unused/spdlog/fmt/{fmt.h,chrono.h,bundled/chrono.h} >/dev/null
g++ "${strict[@]}" -DBACKOFF_NO_FMT -isystem unused -fsyntax-only -include backoff/format.hpp -x c++ /dev/null

echo "BACKOFF_NO_RANGE_V3 lets ranges:: mean std::ranges::"
echo 'using namespace std; void order(vector<int>& v) { ranges::sort(v); }' >sort.cpp
g++ "${strict[@]}" -DBACKOFF_NO_RANGE_V3 -fsyntax-only -include backoff/backoff.hpp sort.cpp

# Unoptimised and linked first, so that its copy of each shared function is the one that is kept.
g++ "${strict[@]}" -c "$two_units" -o main.o
echo "one unit without exceptions, and without range-v3"
g++ "${strict[@]}" -DOTHER_UNIT -DBACKOFF_NO_RANGE_V3 -fno-exceptions -c "$two_units" -o other.o
g++ other.o main.o -pthread -o mixed
timeout 60 ./mixed

echo "a shared library with hidden visibility"
g++ "${strict[@]}" -DOTHER_UNIT -O1 -fPIC -shared -fvisibility=hidden "$two_units" -o libother.so
g++ main.o ./libother.so -pthread -o shared
timeout 60 ./shared

echo "a plugin takes its clock from the context, and can be unloaded"
g++ "${strict[@]}" -fPIC -shared -fno-gnu-unique "$root/test/checks/plugin.cpp" -o plugin.so
g++ "${strict[@]}" -DHOST "$root/test/checks/plugin.cpp" -ldl -o host
./host
