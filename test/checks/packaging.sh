#!/usr/bin/env bash
# Builds and runs the README's loop outside the checkout, with the build files of docs/install.md.
# usage: packaging.sh pkg-config|find_package|wrap|FetchContent with|without   (range-v3)
#        packaging.sh range-v3-wrap|versions|vcpkg without
#        packaging.sh meson-cmake|clang with
source "$(dirname "$0")/packages.sh"

# From here on, neither the compiler nor the build tools find the system's range-v3.
hide_range_v3() {
    hide_headers range
    export CXX=$scratch/g++ CMAKE=false
    cmake_options=(-DCMAKE_DISABLE_FIND_PACKAGE_range-v3=ON)
    echo '#if __has_include(<range/v3/version.hpp>) != defined(WRAPPED)
#error range-v3 should be found only through a wrap
#endif' >>app/main.cpp
}

compose_with_range_v3() {
    echo '#include <range/v3/view/take.hpp>
auto first_two = backoff::generate_backoff() | ranges::views::take(2);' >>app/main.cpp
}

# accepts VERSION: whether find_package takes the installed backoff for that.
accepts() {
    rm -rf asked
    echo "cmake_minimum_required(VERSION 4.4)
project(app CXX)
find_package(backoff $1 REQUIRED)" >app/CMakeLists.txt
    cmake -G Ninja -S app -B asked -DCMAKE_PREFIX_PATH="$scratch/moved" "${cmake_options[@]}"
}

for sample in 1 2; do block README.md cpp $sample; done >app/main.cpp
echo 'int calls = 0;
bool try_connect() { return ++calls == 2; }
std::string fetch() { return ++calls < 4 ? throw std::runtime_error{"down"} : "reply"; }
int main() {
    bool has_worked = false;
    std::thread{[&] { has_worked = connect_with_retries() && fetch_with_retries() == "reply"; }}.join();
    return has_worked ? 0 : 1;
}' >>app/main.cpp
if [[ $2 == with ]]; then compose_with_range_v3; else hide_range_v3; fi

case $1 in
pkg-config)
    install_backoff
    install_block meson 1 >app/meson.build
    PKG_CONFIG_PATH=$scratch/moved/share/pkgconfig CMAKE=false meson setup build app
    meson compile -C build
    ;;
meson-cmake)
    install_backoff
    rm moved/share/pkgconfig/backoff.pc
    install_block meson 1 >app/meson.build
    meson setup build app -Dcmake_prefix_path="$scratch/moved"
    meson compile -C build
    ;;
find_package | vcpkg | clang)
    install_backoff
    if [[ $1 == clang ]]; then cmake_options=(-DCMAKE_CXX_COMPILER=clang++-22 -DCMAKE_CXX_FLAGS="$gcc_install_flag"); fi
    if [[ $1 == vcpkg ]]; then mv moved/share/cmake/backoff moved/share; fi
    install_block cmake 1 >app/CMakeLists.txt
    cmake -G Ninja -S app -B build -DCMAKE_PREFIX_PATH="$scratch/moved" "${cmake_options[@]}"
    cmake --build build
    ;;
wrap | range-v3-wrap)
    mkdir app/subprojects
    install_block meson 1 >app/meson.build
    install_block ini 1 >app/subprojects/backoff.wrap
    if [[ $1 == range-v3-wrap ]]; then
        compose_with_range_v3
        mkdir -p app/subprojects/range-v3/include
        ln -s /usr/include/range app/subprojects/range-v3/include
        printf '[wrap-file]\n[provide]\nrange-v3 = range_dep\n' >app/subprojects/range-v3.wrap
        echo "project('range-v3', version: '0.12.0')
range_dep = declare_dependency(include_directories: 'include', compile_args: '-DWRAPPED')" \
            >app/subprojects/range-v3/meson.build
    fi
    meson setup build app --force-fallback-for=backoff --prefix "$scratch/prefix"
    meson install -C build
    [[ ! -e prefix ]] || fail "a subproject must install nothing"
    ;;
FetchContent)
    install_block cmake 2 >app/CMakeLists.txt
    # A consumer can export a target that links to ours.
    echo 'add_library(client INTERFACE)
target_link_libraries(client INTERFACE backoff::backoff)
export(TARGETS client FILE client.cmake)' >>app/CMakeLists.txt
    cmake -G Ninja -S app -B build "${cmake_options[@]}"
    cmake --build build
    cmake --install build --prefix "$scratch/prefix"
    [[ ! -e prefix ]] || fail "a subproject must install nothing"
    ;;
versions)
    install_backoff
    version=$(echo BACKOFF_VERSION_{MAJOR,MINOR,PATCH} |
        g++ -std=c++23 -Imoved/include -include backoff/delays.hpp -E -x c++ - | tail -n 1 | tr ' ' .)
    grep -xF "## $version" upstream/CHANGELOG.md
    for request in "" "${version%.*}" "$version EXACT" "0.1...<1"; do accepts "$request"; done
    echo 'set(CMAKE_VERSION 4.3.9)' >old_version.cmake
    if cmake -B asked -S app -DCMAKE_PROJECT_INCLUDE="$scratch/old_version.cmake" 2>errors; then
        fail "CMake 4.3.9 was accepted"
    fi
    grep -F 'backoff needs CMake 4.4' errors
    for request in 0 0.1 0.2 0.3 0.4 0.50; do
        if accepts "$request"; then fail "$version was accepted for $request"; fi
    done
    sed -i 's/PACKAGE_VERSION "[0-9.]*"/PACKAGE_VERSION "2.0.0"/' moved/share/cmake/backoff/*-version.cmake
    for version in 2 "2.0.0 EXACT" 0.1...2.0; do accepts "$version"; done
    for version in 0.1 2.1 "0.0.1...<0.1" "1...<2"; do
        if accepts "$version"; then fail "2.0.0 was accepted for $version"; fi
    done
    exit 0
    ;;
*) fail "unknown way: $1" ;;
esac
build/app
