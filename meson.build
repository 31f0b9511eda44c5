project(
  'backoff',
  'cpp',
  version: '0.5.0',
  license: 'MIT',
  meson_version: '>= 1.12',
  default_options: ['cpp_std=c++23', 'warning_level=3'],
)

# Optional. One that the compiler finds by itself needs no flags, so it need not be found here.
range_v3 = dependency(
  'range-v3',
  version: '>= 0.12',
  include_type: 'system',
  required: false,
  allow_fallback: true,
  # In a cross build CMake would find the build machine's copy, and that machine's C headers with it.
  method: meson.is_cross_build() ? 'pkg-config' : 'auto',
)

# A firmware compiler refuses the flag for threads.
cpp = meson.get_compiler('cpp')
threads = cpp.has_argument('-pthread') ? dependency('threads') : []

backoff_dep = declare_dependency(
  include_directories: 'include',
  dependencies: [range_v3, threads],
)
meson.override_dependency('backoff', backoff_dep)

if not meson.is_subproject()
  subdir('packaging')
endif

tests = get_option('tests')
if tests.length() > 0
  add_project_arguments('-Wconversion', '-Wshadow', language: 'cpp')
  # scripts/test links doctest into this directory.
  add_project_arguments('-isystem' + meson.project_source_root() / 'build/include', language: 'cpp')
  if cpp.get_id() == 'gcc'
    # Up to 1 GB, g++ need not stop to collect its garbage.
    add_project_arguments('--param=ggc-min-heapsize=1000000', language: 'cpp')
  endif
  subdir('test')
endif
examples = []
if 'examples' in tests or 'fleet' in tests
  subdir('tools/herd')
endif
if 'examples' in tests or 'frameworks' in tests
  subdir('examples')
  subdir('test/real')
endif
