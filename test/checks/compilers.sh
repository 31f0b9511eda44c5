# shellcheck shell=bash disable=SC2034
# The Clang commands of the suites and the checks. Source it from the project's root.

# By itself Debian's Clang takes Debian's libstdc++, which is too old.
gcc_install_flag=--gcc-install-dir=$(LC_ALL=C g++ -print-search-dirs | sed -n 's/^install: //p')
clang=(clang++-22 "$gcc_install_flag")
clang_libcxx=(clang++-22 "--config=$PWD/test/checks/libc++.cfg")
