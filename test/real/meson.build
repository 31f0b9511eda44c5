# The examples, run as a user would run them, some against servers on loopback.
real = {}
if 'examples' in tests
  real += {
    'examples': {'sources': ['download.cpp', 'clients.cpp', 'tools.cpp'], 'options': as_one_unit},
    'curl': {'sources': 'curl.cpp', 'libraries': curl},
  }
endif
if 'frameworks' in tests
  real += {
    'frameworks': {'sources': 'frameworks.cpp', 'libraries': greeter},
    'qcoro': {'sources': 'qcoro.cpp'},
  }
endif
foreach name, recipe : real
  test(
    'real_' + name,
    executable(
      name,
      recipe['sources'],
      dependencies: [doctest_dep, recipe.get('libraries', [])],
      override_options: recipe.get('options', []),
    ),
    depends: examples,
    env: {
      'EXAMPLES': meson.project_build_root() / 'examples',
      'no_proxy': '*',
      'no_grpc_proxy': '127.0.0.1',
      'GRPC_CLIENT_CHANNEL_BACKUP_POLL_INTERVAL_MS': '0',
    },
    timeout: 300,
  )
endforeach

# job_table.sh runs this one, since it needs a database.
if 'extras' in tests
  executable('postgres_errors', 'postgres_errors.cpp', dependencies: [doctest_dep, dependency('libpq')])
endif
