add_test(NAME "the build refuses an include that goes against the layers"
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check ${CMAKE_COMMAND} ${PROJECT_SOURCE_DIR}/cmake/layers.cmake)
