# shellcheck shell=bash disable=SC2034
# Sourced by scripts/test. Each suite has a function that installs its packages and one that runs it.
# docs/architecture.md says what each covers.
source test/checks/compilers.sh

# The longest come first, so that none is left to run alone at the end.
all_suites=(address optimised lint 32-bit latest clang frameworks headers arm64 thread windows libc++
    packaging compatibility firmware fuzz)

example_packages=(libcurl4-openssl-dev libsqlite3-dev)
extras_packages=(libboost1.81-dev libpq-dev libexpected-dev libabsl-dev libspdlog-dev llvm-22-dev)
framework_packages=(qt6-base-dev qcoro-qt6-dev libgrpc++-dev libprotobuf-dev protobuf-compiler
    protobuf-compiler-grpc)

install_libcxx() {
    install_debian_packages clang-22
    # Debian's libc++ 22 links to the runtime of 19, which lacks what std::stop_token needs.
    install_conda_packages libcxx libcxx-devel=22
}

install_suite_quick() { :; }
run_suite_quick() { suite quick -Dtests=unit,threads,asio,system,fmt,standard,manual; }

install_suite_optimised() { install_debian_packages gnuplot-nox; }
run_suite_optimised() {
    check "demo" scripts/demo
    suite optimised -Dtests=unit,threads,asio,system,fmt,manual,fleet,compile -Doptimization=2 -Db_ndebug=true
    check "pictures" tools/herd/pictures.sh build/optimised/tools/herd/herd build/pictures
}

install_suite_latest() {
    install_conda_packages latest asio libboost-headers fmt libcurl
    basename -s .json build/conda/latest/conda-meta/{asio,libboost-headers,fmt,libcurl}-*.json | xargs
}
run_suite_latest() {
    local prefix=$PWD/build/conda/latest
    CMAKE=false suite latest -Dtests=unit,asio,adaptors,manual,fmt,standard,latest -Dcpp_std=c++26 \
        -Dcpp_args="['-isystem', '$prefix/include']" -Dcpp_link_args="['-L$prefix/lib', '-Wl,-rpath,$prefix/lib']"
}

install_suite_frameworks() { install_debian_packages "${framework_packages[@]}"; }
run_suite_frameworks() { suite frameworks -Dtests=frameworks; }

# The thread suite runs the other groups with Clang.
install_suite_clang() { install_debian_packages clang-22; }
run_suite_clang() { CXX=${clang[*]@Q} suite clang -Dtests=unit,stored,standard,manual,compile; }

install_suite_lint() {
    install_debian_packages clang-22 clang-format-22 clang-tidy-22 shellcheck git libbenchmark-dev valgrind \
        "${example_packages[@]}" "${extras_packages[@]}" "${framework_packages[@]}"
}
run_suite_lint() {
    CXX=${clang[*]@Q} configure lint -Dtests=unit,threads,asio,manual,examples,extras,frameworks,bench
    check "format and lint" test/checks/lint.sh build/lint
}

install_suite_libc++() { install_libcxx; }
run_suite_libc++() { CXX=${clang_libcxx[*]@Q} suite libc++ -Dtests=unit,threads,system,standard; }

install_suite_address() { install_debian_packages "${example_packages[@]}" "${extras_packages[@]}" postgresql; }
run_suite_address() {
    local as_calls=--param=asan-instrumentation-with-call-threshold=0 # The same checks compile faster.
    ASAN_OPTIONS=detect_stack_use_after_return=1 suite address \
        -Dtests=unit,threads,asio,adaptors,stored,standard,examples,extras -Db_sanitize=address,undefined \
        -Dcpp_args="-fsanitize=float-cast-overflow -fno-sanitize-recover=all $as_calls"
    check "a job table in PostgreSQL" test/checks/job_table.sh build/address
}

install_suite_thread() { install_debian_packages clang-22 libclang-rt-22-dev; }
run_suite_thread() {
    CXX=${clang[*]@Q} suite thread -Dtests=threads,asio -Db_sanitize=thread -Db_lundef=false -Doptimization=1
}

# GCC 16 has no 32-bit runtime. zig builds its own libc++ at the first link, and caches it.
install_suite_32-bit() {
    install_conda_packages zig zig
    link_portable_headers
}
run_suite_32-bit() {
    # Meson's werror adds a linker flag that zig rejects, so the cross file has -Werror.
    suite 32-bit -Dtests=unit,threads -Dwerror=false --cross-file test/checks/x86.ini
    check "macOS and FreeBSD, compiled" test/checks/zig.sh
}

install_suite_windows() {
    install_debian_packages wine wine64
    install_conda_packages windows gxx_impl_win-64
    link_portable_headers
}
run_suite_windows() {
    export WINEPREFIX=$PWD/build/wine WINEDEBUG=-all
    mkdir -p "$WINEPREFIX"
    # Started here, or Wine's helpers would hold the first test's output open.
    { wineserver -p && wineboot --init; } &>build/wine.log || cat build/wine.log
    # MinGW's linker takes as long as the compiler over code that is not optimised.
    suite windows -Dtests=unit,threads -Doptimization=1 --cross-file test/checks/windows.ini
    wineserver -k || true
}

install_suite_arm64() {
    install_debian_packages qemu-user
    install_conda_packages arm64 gxx_impl_linux-aarch64
    link_portable_headers
}
run_suite_arm64() { suite arm64 -Dtests=unit,threads --cross-file test/checks/arm64.ini; }

install_suite_firmware() {
    require_cmake
    install_debian_packages git gcc-arm-none-eabi libstdc++-arm-none-eabi-newlib libnewlib-arm-none-eabi qemu-system-arm
    install_conda_packages windows gxx_impl_win-64
}
run_suite_firmware() {
    check "firmware" test/checks/firmware.sh
    check "packaging: firmware and other cross builds" test/checks/cross_packaging.sh
    check "a toolchain that is too old" test/checks/old_toolchain.sh
}

install_suite_fuzz() { install_debian_packages clang-22 libclang-rt-22-dev; }
run_suite_fuzz() {
    local parser
    for parser in options retry_after; do check "fuzz: $parser" test/checks/fuzz.sh $parser; done
}

install_suite_headers() { require_cmake; }
run_suite_headers() { check "headers stand alone" test/checks/headers.sh; }

install_suite_compatibility() {
    install_debian_packages libabsl-dev libboost1.81-dev qt6-base-dev catch2 libgtest-dev
    install_libcxx
}
run_suite_compatibility() {
    check "other projects' builds" test/checks/other_builds.sh
    check "no exceptions" test/checks/no_exceptions.sh
    check "a failed check of waits" test/checks/failed_check.sh
}

install_suite_packaging() {
    require_cmake
    install_debian_packages git clang-22 clang-tools-22
}
run_suite_packaging() {
    local method
    for method in pkg-config find_package wrap FetchContent; do
        check "packaging: $method, with range-v3" test/checks/packaging.sh "$method" with
        check "packaging: $method, without" test/checks/packaging.sh "$method" without
    done
    check "packaging: the user's range-v3 wrap" test/checks/packaging.sh range-v3-wrap without
    check "packaging: the CMake package from Meson" test/checks/packaging.sh meson-cmake with
    check "packaging: find_package, with Clang" test/checks/packaging.sh clang with
    check "packaging: moved as vcpkg does" test/checks/packaging.sh vcpkg without
    check "packaging: versions" test/checks/packaging.sh versions without
}
