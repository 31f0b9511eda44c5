# Defines backoff::backoff, for the headers in backoff_include_dir.
if(TARGET backoff::backoff)
  return()
endif()

# Imported in a subdirectory too, so that a consumer can export a target which links to it.
add_library(backoff::backoff INTERFACE IMPORTED GLOBAL)
target_compile_features(backoff::backoff INTERFACE cxx_std_23)
file(GLOB_RECURSE backoff_headers "${backoff_include_dir}/backoff/*.hpp")
target_sources(backoff::backoff INTERFACE
  FILE_SET HEADERS BASE_DIRS "${backoff_include_dir}" FILES ${backoff_headers})
# For Meson, which reads CMake packages but not their file sets.
target_include_directories(backoff::backoff INTERFACE "${backoff_include_dir}")

# Firmware has no threads library, and its toolchain file often makes the test for one pass.
if(NOT CMAKE_SYSTEM_NAME MATCHES "^Generic")
  find_package(Threads QUIET)
  if(Threads_FOUND)
    target_link_libraries(backoff::backoff INTERFACE Threads::Threads)
  endif()
endif()

# Given a version, find_package would accept that one alone. In a cross build it must look only where
# it is told to: the build machine's copy would bring that machine's C headers with it.
if(NOT TARGET range-v3::range-v3 AND CMAKE_CROSSCOMPILING)
  find_package(range-v3 QUIET NO_SYSTEM_ENVIRONMENT_PATH NO_CMAKE_PACKAGE_REGISTRY NO_CMAKE_SYSTEM_PATH)
elseif(NOT TARGET range-v3::range-v3)
  find_package(range-v3 QUIET)
endif()
if(TARGET range-v3::range-v3)
  target_link_libraries(backoff::backoff INTERFACE range-v3::range-v3)
endif()
