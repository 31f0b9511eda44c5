# CMakeLists.txt installs the same files.
prefix = get_option('prefix')
data_dir = get_option('datadir')
config_dir = data_dir / 'cmake' / 'backoff'

# The installed files find the headers by a relative path, so that the tree can be moved.
data_to_include = import('fs').relative_to(prefix / get_option('includedir'), prefix / data_dir)

# Only where threads need it, so that the same file serves a firmware compiler.
needs_flag = cpp.has_argument('-pthread') and not cpp.has_function('pthread_create')

foreach name, folder : {
  'backoff.pc': data_dir / 'pkgconfig',
  'backoff-config.cmake': config_dir,
  'backoff-config-version.cmake': config_dir,
}
  configure_file(
    input: name + '.in',
    output: name,
    configuration: {
      'data_to_include': data_to_include,
      'version': meson.project_version(),
      'thread_flags': needs_flag ? '-pthread' : '',
    },
    install_dir: folder,
  )
endforeach
install_data('backoff-target.cmake', install_dir: config_dir)
install_data('../LICENSE', install_dir: data_dir / 'licenses' / 'backoff')
install_subdir('../include/backoff', install_dir: get_option('includedir'))
