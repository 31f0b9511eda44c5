#!/usr/bin/env bash
# Builds examples/firmware.cpp for a Cortex-M with each build file of docs/install.md, on a machine
# that has range-v3. Nothing of this machine's may reach the compiler.
source "$(dirname "$0")/packages.sh"

[[ -d /usr/include/range/v3 ]] || fail "this check needs range-v3 installed"
install_backoff
export PKG_CONFIG_PATH=$scratch/moved/share/pkgconfig
{
    cat "$root/examples/firmware.cpp"
    echo 'extern "C" std::uint32_t device_id() { return 1; }
extern "C" bool is_sensor_ready() { return true; }
extern "C" void wait_nanoseconds(std::uint32_t) {}
int main() { return wait_for_sensor() ? 0 : 1; }'
} >app/main.cpp

cat >arm.ini <<'INI'
[binaries]
cpp = 'arm-none-eabi-g++'
strip = 'arm-none-eabi-strip'
pkg-config = 'pkg-config'
cmake = 'cmake'

[built-in options]
cpp_args = ['-fno-exceptions']
cpp_link_args = ['--specs=nosys.specs']

[host_machine]
system = 'none'
cpu_family = 'arm'
cpu = 'cortex-m4'
endian = 'little'
INI
arm=(-DCMAKE_SYSTEM_NAME=Generic -DCMAKE_CXX_COMPILER=arm-none-eabi-g++ -DCMAKE_CXX_FLAGS=-fno-exceptions
    -DCMAKE_EXE_LINKER_FLAGS=--specs=nosys.specs)

# builds FOLDER
builds() {
    ninja -C "$1" -v | tee commands
    if grep -E -- '(-I|-isystem) ?/usr/' commands; then fail "$1 uses this machine's headers"; fi
}

by_cmake() {
    cmake -G Ninja -S app -B "$@" -DCMAKE_PREFIX_PATH="$scratch/moved"
    builds "$1"
}

read -ra flags < <(pkg-config --cflags --libs backoff)
arm-none-eabi-g++ -std=c++23 -fno-exceptions --specs=nosys.specs app/main.cpp "${flags[@]}" -o by_pkg_config

mkdir app/subprojects
install_block meson 1 >app/meson.build
install_block ini 1 >app/subprojects/backoff.wrap
meson setup installed app --cross-file arm.ini -Dpkg_config_path="$PKG_CONFIG_PATH" --wrap-mode=nofallback
builds installed
meson setup wrapped app --cross-file arm.ini --force-fallback-for=backoff
builds wrapped

install_block cmake 1 >app/CMakeLists.txt
by_cmake found "${arm[@]}"
by_cmake found_without_linking "${arm[@]}" -DCMAKE_TRY_COMPILE_TARGET_TYPE=STATIC_LIBRARY
by_cmake for_windows -DCMAKE_SYSTEM_NAME=Windows -DCMAKE_CXX_COMPILER="$root/build/conda/windows/bin/x86_64-w64-mingw32-g++"
install_block cmake 2 >app/CMakeLists.txt
by_cmake fetched "${arm[@]}" -DCMAKE_TRY_COMPILE_TARGET_TYPE=STATIC_LIBRARY
