if(NOT TUNEFARM_PROGRAMS)
  add_subdirectory(backends/host)
  return()
endif()

tunefarm_part(executor SOURCES measure/*.cpp python/*.cpp verify/*.cpp verify/*/*.cpp verify/references/*/*.cpp
  USES search)
tunefarm_embed(executor embedded_python python/tunefarm/*.py)
tunefarm_embed(executor embedded_checker worker/verify/on_device/*.hip)
tunefarm_part(worker SOURCES agent/*.cpp USES executor PACKAGES cppzmq)

add_custom_target(executors)
add_dependencies(tunefarm_worker executors)

# The program tunefarm-exec-NAME, from the *.cpp files of the calling folder, linked with ARGN.
function(tunefarm_executor name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(tunefarm-exec-${name} ${sources})
  target_link_libraries(tunefarm-exec-${name} PRIVATE ${ARGN})
  add_dependencies(executors tunefarm-exec-${name})
endfunction()

file(GLOB lists CONFIGURE_DEPENDS backends/*/CMakeLists.txt kinds/*/CMakeLists.txt)
foreach(list IN LISTS lists)
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
