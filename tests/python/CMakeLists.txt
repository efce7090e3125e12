# scripts/test makes this environment.
set(python ${PROJECT_SOURCE_DIR}/build/pyenv/bin/python)
file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.py)
foreach(file IN LISTS files)
  add_test(NAME "Python: ${file}" COMMAND ${python} -m pytest -q ${CMAKE_CURRENT_SOURCE_DIR}/${file})
  set_tests_properties("Python: ${file}" PROPERTIES COST 40 ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python)
endforeach()
add_dependencies(tests tunefarm-python)
