add_custom_target(benchmarks)

# The program bench-NAME, from the source files in ARGN.
function(tunefarm_benchmark name)
  add_executable(bench-${name} EXCLUDE_FROM_ALL ${ARGN})
  target_link_libraries(bench-${name} PRIVATE tunefarm_dashboard tunefarm_client cppzmq)
  add_dependencies(bench-${name} tunefarm)
  add_dependencies(benchmarks bench-${name})
endfunction()

foreach(name compile-rate dashboard log noise predict-host predict-matmuls predict-miopen spaces token-sweep)
  string(REPLACE - _ file ${name})
  tunefarm_benchmark(${name} ${file}.cpp)
endforeach()
tunefarm_benchmark(db-commands db_commands.cpp made_up_dbs.cpp)
tunefarm_benchmark(miopen-files miopen_files.cpp made_up_dbs.cpp)
tunefarm_benchmark(race race.cpp plot.cpp)
tunefarm_benchmark(search search.cpp plot.cpp)
tunefarm_benchmark(scale scale/main.cpp scale/stores.cpp scale/swarm.cpp)

# Through the shared library, as an application calls it.
add_executable(bench-lookup EXCLUDE_FROM_ALL lookup.cpp)
target_link_libraries(bench-lookup PRIVATE libtunefarm tunefarm_sysdb tunefarm_process)
add_dependencies(benchmarks bench-lookup)
