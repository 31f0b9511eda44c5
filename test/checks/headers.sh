#!/usr/bin/env bash
# Each header compiles alone, and two units that include them all link together.
source "$(dirname "$0")/common.sh"

cmake -G Ninja -S "$root" -B alone -DCMAKE_VERIFY_INTERFACE_HEADER_SETS=ON -DCMAKE_CXX_COMPILER=g++ \
    -DCMAKE_CXX_FLAGS="${warning_flags[*]}" -DCMAKE_CXX_SCAN_FOR_MODULES=OFF
cmake --build alone --target all_verify_interface_header_sets --parallel "$(nproc)"

mapfile -t headers < <(cd "$root/include" && find backoff -name '*.hpp')
verified_count=$(find alone -name '*.hpp.cxx.o' | wc -l)
((verified_count == ${#headers[@]})) || fail "the file set has $verified_count headers; expected ${#headers[@]}"

# The second unit has Windows' macros, defined where no other library's header can undo them.
printf '#include <%s>\n' "${headers[@]}" >one.cpp
{
    grep -rhE '^#include <([a-z_]+|fmt/.*)>' "$root/include" | sort -u
    echo '#include <backoff/asio/library.hpp>'
    printf '#define %s(a, b) is_a_macro_on_windows\n' min max
    printf '#define %s is_a_macro_on_windows\n' small hyper near far interface pascal cdecl IN OUT OPTIONAL ERROR DELETE
    cat one.cpp
    echo 'int main() {}'
} | sed '1i #include <utility>' >two.cpp
g++ "${strict[@]}" one.cpp two.cpp -pthread -o linked

# g++ finds different things to warn users about at each level.
printf '%s\n' -O1 -O3 -Os | xargs -P "$(nproc)" -n 1 g++ "${strict[@]}" -c "$root/test/checks/plain_program.cpp" -o /dev/null

# A standard library that was built without threads has no std::stop_token.
printf '#include <bits/c++config.h>\n#undef _GLIBCXX_HAS_GTHREADS\n' >no_threads.hpp
g++ "${strict[@]}" -include no_threads.hpp "$root/test/checks/plain_program.cpp" -o without_stop_token
./without_stop_token
