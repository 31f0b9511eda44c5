#!/usr/bin/env bash
# usage: lint.sh BUILD_FOLDER, relative to the project's root and configured for Clang
source "$(dirname "$0")/common.sh"
cd "$root"

project_files '*.hpp' '*.cpp' | xargs clang-format-22 --dry-run --Werror
project_files '*.sh' 'scripts/*' .ci/run | xargs shellcheck --external-sources --source-path=SCRIPTDIR

# Of the build, clang-tidy needs only the generated headers.
ninja -C "$1" -t targets all | grep -oE '^[^:]*(\.inc|\.pb\.h)' | xargs ninja -C "$1" --quiet

tidy=(clang-tidy-22 --quiet --extra-arg="$gcc_install_flag")
status=0

flags=("${strict[@]}" -Itest -Itest/manual -Itest/real -I"$1/test/manual" -DDOCTEST_CONFIG_SUPER_FAST_ASSERTS -D{,BOOST_}ASIO_HAS_CO_AWAIT=1)
lint_each() { xargs -r -P "$(nproc)" -I{} "${tidy[@]}" {} -- "${flags[@]}"; }

# Files that are compiled as one unit are linted as one too, in a third of the time. They are pasted
# together, since some checks look only at the main file. Only a failure is repeated file by file.
: >"$scratch/grouped"
for unit in "$1"/test/test_{schedules,loops,threads,asio}.p/*unity0.cpp "$1"/test/{manual,real}/*.p/*unity0.cpp; do
    mapfile -t members < <(sed 's|.*/\(test/.*\)>|\1|' "$unit" | tee -a "$scratch/grouped")
    awk '/^#include/ { if (!($0 in first)) first[$0] = FILENAME; if (first[$0] != FILENAME) next } 1' \
        "${members[@]}" >"$scratch/pasted.cpp"
    if ! "${tidy[@]}" --config-file=.clang-tidy "$scratch/pasted.cpp" -- "${flags[@]}"; then
        status=1
        printf '%s\n' "${members[@]}" | lint_each || true
    fi
done
"${tidy[@]}" test/asio_classifier.cpp -- "${flags[@]}" -DBACKOFF_BOOST_ASIO || status=1

# Of the rest, the build knows the flags of those that it compiles.
while read -r file; do
    if grep -qF "\"../../$file\"" "$1/compile_commands.json"; then
        echo "$file" >>"$scratch/built"
    elif [[ $file != test/bench/google.cpp ]]; then # That needs a library which Debian lacks.
        echo "$file" >>"$scratch/unbuilt"
    fi
done < <(project_files '*.cpp' | grep -vxFf "$scratch/grouped")
xargs -P "$(nproc)" -n 1 "${tidy[@]}" -p "$1" <"$scratch/built" || status=1
lint_each <"$scratch/unbuilt" || status=1
exit $status
