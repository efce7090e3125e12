add_library(tunefarm_executor_protocol STATIC executor/protocol.cpp)
target_link_libraries(tunefarm_executor_protocol PUBLIC tunefarm_common)

if(NOT TUNEFARM_PROGRAMS)
  foreach(folder executor host host_library)
    add_subdirectory(${folder})
  endforeach()
  return()
endif()

add_custom_target(executors)

# The program of one back end, from the *.cpp files of the calling folder, linked with ARGN.
function(tunefarm_executor backend)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(tunefarm-exec-${backend} ${sources})
  target_link_libraries(tunefarm-exec-${backend} PRIVATE ${ARGN})
  add_dependencies(executors tunefarm-exec-${backend})
endfunction()

file(GLOB folders CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list IN LISTS folders)
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
