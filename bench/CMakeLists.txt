add_executable(bench-compile-rate EXCLUDE_FROM_ALL compile_rate.cpp)
target_link_libraries(bench-compile-rate PRIVATE tunefarm_worker)
add_dependencies(bench-compile-rate tunefarm)

add_custom_target(benchmarks)
add_dependencies(benchmarks bench-compile-rate)

foreach(name spaces log)
  add_executable(bench-${name} EXCLUDE_FROM_ALL ${name}.cpp)
  target_link_libraries(bench-${name} PRIVATE tunefarm_worker)
  add_dependencies(bench-${name} tunefarm)
  add_dependencies(benchmarks bench-${name})
endforeach()

add_executable(bench-noise EXCLUDE_FROM_ALL noise.cpp)
target_link_libraries(bench-noise PRIVATE tunefarm_coordinator tunefarm_worker)
add_dependencies(benchmarks bench-noise)

add_executable(bench-search EXCLUDE_FROM_ALL search.cpp plot.cpp)
target_link_libraries(bench-search PRIVATE tunefarm_coordinator)
add_dependencies(benchmarks bench-search)

add_executable(bench-miopen-files EXCLUDE_FROM_ALL miopen_files.cpp)
target_link_libraries(bench-miopen-files PRIVATE tunefarm_common)
add_dependencies(bench-miopen-files tunefarm)
add_dependencies(benchmarks bench-miopen-files)

foreach(name host miopen)
  add_executable(bench-predict-${name} EXCLUDE_FROM_ALL predict_${name}.cpp)
  target_link_libraries(bench-predict-${name} PRIVATE tunefarm_worker tunefarm_sysdb)
  add_dependencies(benchmarks bench-predict-${name})
endforeach()
add_dependencies(bench-predict-host tunefarm)

add_executable(bench-lookup EXCLUDE_FROM_ALL lookup.cpp)
target_link_libraries(bench-lookup PRIVATE libtunefarm tunefarm_sysdb)
add_dependencies(benchmarks bench-lookup)

add_executable(bench-dashboard EXCLUDE_FROM_ALL dashboard.cpp)
target_link_libraries(bench-dashboard PRIVATE tunefarm_dashboard tunefarm_private_server)
add_dependencies(bench-dashboard tunefarm)
add_dependencies(benchmarks bench-dashboard)

find_package(cppzmq REQUIRED)
add_executable(bench-scale EXCLUDE_FROM_ALL scale/main.cpp scale/stores.cpp scale/swarm.cpp)
target_link_libraries(bench-scale PRIVATE tunefarm_coordinator tunefarm_private_server cppzmq)
add_dependencies(bench-scale tunefarm)
add_dependencies(benchmarks bench-scale)
