needs = {}
if 'examples' in tests
  # These check their own results.
  foreach name : ['retry_loop', 'compose']
    test('example_' + name, executable(name, name + '.cpp', dependencies: backoff_dep))
  endforeach
  foreach name : ['schedule_test', 'virtual_time_test', 'waits_by_error']
    test('example_' + name, executable(name, name + '.cpp', dependencies: doctest_dep))
  endforeach

  # test/real runs these.
  curl = dependency('libcurl')
  needs += {
    'download': curl,
    'sqlite_writers': dependency('sqlite3'),
    'schedule': [],
    'reconnect': [],
    'upload': curl,
    'fetch_all': curl,
    'async_client': asio_dep,
  }
endif
if 'extras' in tests
  needs += {'job_table': dependency('libpq')}
endif
if 'frameworks' in tests
  grpc = [dependency('grpc++', include_type: 'system'), dependency('protobuf', include_type: 'system'), abseil_flags_dep]
  generated = custom_target(
    input: 'greeter.proto',
    output: ['greeter.pb.cc', 'greeter.grpc.pb.cc', 'greeter.pb.h', 'greeter.grpc.pb.h'],
    command: [
      find_program('protoc'),
      '--proto_path=@CURRENT_SOURCE_DIR@',
      '--cpp_out=@OUTDIR@',
      '--grpc_out=@OUTDIR@',
      '--plugin=protoc-gen-grpc=' + find_program('grpc_cpp_plugin').full_path(),
      '@INPUT@',
    ],
  )
  greeter = declare_dependency(
    link_with: static_library('greeter', generated, dependencies: grpc, cpp_args: '-w'),
    sources: [generated[2], generated[3]],
    include_directories: include_directories('.', is_system: true),
    dependencies: grpc,
  )
  qt = [dependency('Qt6Core', include_type: 'system'), declare_dependency(compile_args: '-fPIC')]
  # Debian's QCoro has no pkg-config file.
  qcoro = declare_dependency(
    compile_args: ['-isystem/usr/include/qcoro6', '-isystem/usr/include/qcoro6/QCoro', '-isystem/usr/include/qcoro6/qcoro'],
    dependencies: [qt, dependency('Qt6Network', include_type: 'system'), cpp.find_library('QCoro6Core'), cpp.find_library('QCoro6Network')],
  )
  needs += {'grpc_client': greeter, 'qt_timer': qt, 'qcoro_fetch': qcoro}
endif
foreach name, libraries : needs
  examples += executable(name, name + '.cpp', dependencies: [backoff_dep, libraries])
endforeach
