add_test(NAME "a skip that CI does not expect fails it"
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
