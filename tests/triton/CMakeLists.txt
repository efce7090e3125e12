# scripts/test makes the environments.
file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.py)
foreach(file IN LISTS files)
  add_test(NAME "Triton: ${file}" COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run ${CMAKE_CURRENT_SOURCE_DIR}/${file})
  set_tests_properties("Triton: ${file}" PROPERTIES COST 50 SKIP_REGULAR_EXPRESSION "^SKIPPED: "
    ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python)
endforeach()
