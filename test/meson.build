if cpp.get_id() == 'clang'
  # Asio 1.22 does not notice that clang has coroutines.
  asio_args = ['-DASIO_HAS_CO_AWAIT=1', '-DBOOST_ASIO_HAS_CO_AWAIT=1']
else
  # Asio allocates each coroutine with its own operator new and delete. Where g++ inlines only one
  # of the two, it wrongly warns that they do not match.
  asio_args = ['-Wno-mismatched-new-delete']
endif
asio_dep = declare_dependency(compile_args: asio_args)
# Debian's Abseil includes <ciso646>, whose #warning is reported even from a system header.
abseil_flags_dep = declare_dependency(compile_args: '-Wno-cpp')

if 'bench' in tests
  subdir('bench')
endif
if tests == ['bench']
  subdir_done()
endif

doctest_dep = declare_dependency(
  # As an object, because zig cannot link Meson's thin archives.
  objects: static_library('doctest_main', 'support/main.cpp').extract_all_objects(recursive: false),
  dependencies: backoff_dep,
  compile_args: '-DDOCTEST_CONFIG_SUPER_FAST_ASSERTS',
)

# The files of a group are compiled as one unit, since most of a file's time goes on the headers and
# templates that they share. So each of them keeps its names in a namespace of its own.
as_one_unit = ['unity=on', 'unity_size=100']
# g++ warns of a coroutine's lambda in any file but the main one, and here none is the main one.
unit_flags = cpp.get_supported_arguments('-Wno-subobject-linkage')
coroutines = ['asio', 'asio_cancel', 'asio_classifier']
groups = {}
if 'unit' in tests
  groups += {
    'schedules': ['duration', 'validate', 'delays', 'every', 'jitter', 'jittered', 'properties', 'generate', 'text', 'format_version_1', 'http'],
    'loops': ['live', 'live_errors', 'live_runs', 'live_give_up', 'retry', 'retry_state', 'timeout', 'classifier', 'results', 'event', 'budget', 'pacer', 'testing'],
  }
endif
if 'threads' in tests
  groups += {'threads': ['threads', 'lifetimes', 'breaker', 'breaker_listener', 'breaker_nested', 'queue', 'queue_threads']}
endif
if 'asio' in tests
  groups += {'asio': coroutines + ['drivers', 'breaker_recovery']}
endif
# These need packages that only `scripts/test --all` installs.
if 'extras' in tests or 'latest' in tests
  groups += {'boost': coroutines}
endif
foreach name, members : groups
  sources = []
  foreach member : members
    sources += member + '.cpp'
  endforeach
  program = executable(
    'test_' + name,
    sources,
    cpp_args: unit_flags + (name == 'boost' ? ['-DBACKOFF_BOOST_ASIO'] : []),
    dependencies: [doctest_dep, asio_dep],
    override_options: as_one_unit,
  )
  test(name, program, timeout: 600)
endforeach

# Before the small programs, so that this large unit is not left to compile alone at the end.
if 'manual' in tests
  subdir('manual')
endif

programs = []
# These replace parts of the system, so they do not mix with each other, sanitizers or other targets.
if 'system' in tests
  programs += ['system', 'system_clock', 'queue_memory', 'live_next_wait']
endif
# These are slow to compile, since they try many types.
if 'adaptors' in tests
  programs += ['live_adaptors']
endif
if 'stored' in tests
  programs += ['stored_schedules']
endif
if 'fleet' in tests
  programs += ['fleet']
endif
if 'standard' in tests
  programs += ['format', 'standard_library']
endif
foreach name : programs
  test(name, executable('test_' + name, name + '.cpp', dependencies: [doctest_dep, asio_dep]), timeout: 300)
endforeach

if 'fmt' in tests
  test('fmt', executable('fmt', 'format.cpp', dependencies: doctest_dep, cpp_args: ['-DWITH_FMT', '-DFMT_HEADER_ONLY']))
endif
if 'latest' in tests
  test('curl', executable('curl', 'real/curl.cpp', dependencies: [doctest_dep, cpp.find_library('curl')]), env: {'no_proxy': '*'}, timeout: 300)
endif
if 'extras' in tests
  wrapped = ['-Wl,--wrap=_ZSt17current_exceptionv', '-Wl,--wrap=_ZSt17rethrow_exceptionNSt15__exception_ptr13exception_ptrE']
  test('copied_exceptions', executable('copied_exceptions', 'copied_exceptions.cpp', dependencies: doctest_dep, link_args: wrapped))
  absl = dependency('absl_statusor', include_type: 'system')
  test('results_of_libraries', executable('results', 'results_of_libraries.cpp', dependencies: [doctest_dep, absl, abseil_flags_dep]))
  llvm = declare_dependency(
    compile_args: ['-isystem', run_command('llvm-config-22', '--includedir', check: true).stdout().strip()],
    dependencies: cpp.find_library('LLVM-22'),
  )
  test('results_of_llvm', executable('llvm', 'results_of_llvm.cpp', dependencies: [doctest_dep, llvm]))
  test('spdlog', executable('spdlog', 'format.cpp', dependencies: [doctest_dep, dependency('spdlog')], cpp_args: '-DWITH_SPDLOG'))
endif

if 'compile' in tests
  foreach name : ['docs', 'rejected']
    test(name, find_program('checks' / name + '.sh'), args: cpp.cmd_array(), timeout: 600, priority: 1)
  endforeach
endif
