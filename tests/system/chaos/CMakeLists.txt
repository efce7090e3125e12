pkg_check_modules(zmq REQUIRED libzmq)
add_library(chaos_tap MODULE EXCLUDE_FROM_ALL tap/tap.cpp)
target_include_directories(chaos_tap PRIVATE ${zmq_INCLUDE_DIRS})
target_link_libraries(chaos_tap PRIVATE ${CMAKE_DL_LIBS})

tunefarm_test(chaos_test)
add_dependencies(chaos_test tunefarm chaos_tap)
set_target_properties(chaos_tap PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
