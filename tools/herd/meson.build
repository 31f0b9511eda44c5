# The fleet simulator. test/real runs it beside the examples.
examples += executable('herd', 'herd.cpp', dependencies: backoff_dep)
