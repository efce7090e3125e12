file(GLOB targets CONFIGURE_DEPENDS targets/*.cpp)
add_library(fuzz_targets STATIC EXCLUDE_FROM_ALL ${targets})
target_link_libraries(fuzz_targets PUBLIC tunefarm_client)
target_compile_options(fuzz_targets PRIVATE -O0)
target_compile_definitions(fuzz_targets PRIVATE TUNEFARM_SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")

tunefarm_test(fuzz_test fuzz_targets)

# scripts/fuzz builds this one.
if(CMAKE_CXX_FLAGS_RELEASE MATCHES fuzzer-no-link)
  add_executable(fuzzer EXCLUDE_FROM_ALL fuzzer/main.cpp)
  target_link_libraries(fuzzer PRIVATE fuzz_targets)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
endif()
