find_package(Catch2 REQUIRED)
include(Catch)

file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC EXCLUDE_FROM_ALL ${support})
target_link_libraries(test_support PUBLIC tunefarm_common Catch2::Catch2)
target_compile_options(test_support PUBLIC -O0)
target_compile_definitions(test_support PRIVATE TUNEFARM_SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")

add_custom_target(tests)

# One test program from the *.cpp files of the calling folder, linked with ARGN.
function(tunefarm_test name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name} EXCLUDE_FROM_ALL ${sources})
  target_link_libraries(${name} PRIVATE test_support ${ARGN})
  add_dependencies(tests ${name})
  catch_discover_tests(${name} PROPERTIES SKIP_REGULAR_EXPRESSION "SKIPPED:")
endfunction()

file(GLOB folders CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list IN LISTS folders)
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
