#!/usr/bin/env bash
# examples/firmware.cpp on Cortex-M: small, with nothing that it should not need, and the same delays.
source "$(dirname "$0")/common.sh"

pinned="1241565 1319820 3114404 6753526 8608482 43783299 45977932"

declare -A boards=([cortex-m0]=microbit [cortex-m4]=mps2-an386)
for core in "${!boards[@]}"; do
    compile=(arm-none-eabi-g++ "${strict[@]}" -mcpu="$core" -mthumb -Os
        -fno-exceptions -fno-rtti -ffunction-sections -fdata-sections)
    link=("${compile[@]}" "$root/examples/firmware.cpp" --specs=nano.specs -nostartfiles "-Wl,--gc-sections")

    "${link[@]}" -o alone -Wl,--entry=wait_for_sensor -Wl,--defsym={device_id,is_sensor_ready,wait_nanoseconds}=wait_for_sensor
    arm-none-eabi-nm -C alone >symbols
    grep -q wait_for_sensor symbols
    if grep -E 'malloc|sbrk|operator new|__cxa_|_Unwind_Raise|pthread|read_tp' symbols; then fail "$core: links those"; fi
    flash=$(arm-none-eabi-size alone | awk 'NR == 2 { print $1 + $2 }')
    echo "$core: $flash bytes of flash"
    ((flash < 1024)) || fail "that is over 1 KiB"

    "${link[@]}" "$root/test/checks/board.cpp" -o firmware \
        -Wl,--entry=reset_handler,--undefined=vectors,--section-start=.vectors=0
    waits=$(timeout 60 qemu-system-arm -M "${boards[$core]}" -nographic -nic none -semihosting -kernel firmware 2>&1 </dev/null |
        grep -xE '[0-9]+' | xargs)
    [[ $waits == "$pinned" ]] || fail "$core waited $waits"
done
