# Run as a script by the build: fails if a file under ROOT includes a header of a folder that its own may not use.
# Each folder may use those on the lines before its own. Folders that share a line may not use each other.
cmake_minimum_required(VERSION 3.25)
set(layers
  common
  spec
  search
  sysdb
  miopen
  coordinator|worker
  client
  cli|python)

list(JOIN layers | any_folder)
set(below "")
foreach(layer IN LISTS layers)
  string(REPLACE | ";" folders ${layer})
  foreach(folder IN LISTS folders)
    file(GLOB_RECURSE files RELATIVE ${ROOT} ${ROOT}/${folder}/*.h ${ROOT}/${folder}/*.hpp ${ROOT}/${folder}/*.cpp)
    foreach(file IN LISTS files)
      file(STRINGS ${ROOT}/${file} refused REGEX "^ *# *include *[\"<](${any_folder}|tests|bench|\\.\\.)/")
      list(FILTER refused EXCLUDE REGEX "[\"<](${below}${folder})/")
      foreach(line IN LISTS refused)
        message(SEND_ERROR "${file}: ${folder}/ may not use that folder: ${line}")
      endforeach()
    endforeach()
  endforeach()
  string(APPEND below "${layer}|")
endforeach()
