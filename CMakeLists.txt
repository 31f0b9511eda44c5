# Defines backoff::backoff, and installs what Meson does. Only Meson builds the tests.
cmake_minimum_required(VERSION 4.4)
project(backoff LANGUAGES CXX)

set(backoff_include_dir "${CMAKE_CURRENT_LIST_DIR}/include")
include(packaging/backoff-target.cmake)

if(NOT PROJECT_IS_TOP_LEVEL)
  return() # Part of another project, whose install should hold nothing of ours.
endif()

include(GNUInstallDirs)
file(STRINGS meson.build version_line REGEX "^  version: '[0-9]")
string(REGEX MATCH "[0-9.]+" version "${version_line}")
file(RELATIVE_PATH data_to_include "${CMAKE_INSTALL_FULL_DATADIR}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
# Only where threads need it, since a firmware compiler refuses that flag.
if(CMAKE_THREAD_LIBS_INIT)
  set(thread_flags -pthread)
endif()
# Meson cannot write CMake's export and version files, so both tools fill in the same templates.
foreach(name backoff.pc backoff-config.cmake backoff-config-version.cmake)
  configure_file(packaging/${name}.in ${name} @ONLY)
endforeach()

# An imported target can be neither installed nor verified, so this one repeats its file set.
add_library(backoff INTERFACE)
target_sources(backoff INTERFACE FILE_SET HEADERS BASE_DIRS include FILES ${backoff_headers})
target_link_libraries(backoff INTERFACE backoff::backoff)

install(TARGETS backoff FILE_SET HEADERS)
install(FILES LICENSE DESTINATION "${CMAKE_INSTALL_DATADIR}/licenses/backoff")
install(FILES "${PROJECT_BINARY_DIR}/backoff.pc" DESTINATION "${CMAKE_INSTALL_DATADIR}/pkgconfig")
install(
  FILES "${PROJECT_BINARY_DIR}/backoff-config.cmake"
        "${PROJECT_BINARY_DIR}/backoff-config-version.cmake" packaging/backoff-target.cmake
  DESTINATION "${CMAKE_INSTALL_DATADIR}/cmake/backoff")
