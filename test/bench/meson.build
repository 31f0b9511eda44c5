benchmark_deps = [backoff_dep, dependency('benchmark'), cpp.find_library('benchmark_main')]

executable('calls', 'range.cpp', 'loops.cpp', 'text.cpp', dependencies: benchmark_deps)
static_library('one_call', 'one_call.cpp', dependencies: backoff_dep)
foreach name : ['scenes', 'queue', 'queue_defaults', 'coroutines', 'stall']
  executable('bench_' + name, name + '.cpp', dependencies: [backoff_dep, asio_dep])
endforeach

google_cloud = dependency('google_cloud_cpp_common', include_type: 'system', required: false)
if google_cloud.found()
  libraries = google_cloud.get_variable('libdir')
  executable(
    'google',
    'google.cpp',
    dependencies: [benchmark_deps, google_cloud],
    link_args: '-L' + libraries,
    build_rpath: libraries,
  )
endif
