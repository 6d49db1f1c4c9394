# find_package(tl) gives tl::tlc, tl::runtime, tl_add_library() and tl_add_tensix_program().
# See tlc-build(7).
if(CMAKE_VERSION VERSION_LESS 3.20)
  set(tl_FOUND FALSE)
  set(tl_NOT_FOUND_MESSAGE "tl needs CMake 3.20 or later, to follow imports")
  return()
endif()
cmake_policy(PUSH)
cmake_policy(VERSION 3.20...3.25)

if(NOT TARGET tl::runtime)
  # Through links, since /lib is often one to /usr/lib.
  get_filename_component(_tl_prefix "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
  get_filename_component(_tl_prefix "${_tl_prefix}/../../.." ABSOLUTE)
  string(REPLACE " " ";" _tl_needs "@LIBTL_NEEDS@")

  add_executable(tl::tlc IMPORTED)
  set_target_properties(tl::tlc PROPERTIES IMPORTED_LOCATION "${_tl_prefix}/bin/tlc")
  add_library(tl::runtime STATIC IMPORTED)
  set_target_properties(tl::runtime PROPERTIES
    IMPORTED_LOCATION "${_tl_prefix}/lib/libtl.a"
    INTERFACE_INCLUDE_DIRECTORIES "${_tl_prefix}/include"
    INTERFACE_LINK_LIBRARIES "-Wl,--push-state,--as-needed;${_tl_needs};-Wl,--pop-state")
  unset(_tl_prefix)
  unset(_tl_needs)
endif()

# Reads the `name` and the arg_ variables of its caller. ARGN are the files that the rule makes.
function(_tl_compile source output)
  get_filename_component(source "${source}" ABSOLUTE)
  get_filename_component(folder "${output}" DIRECTORY)
  file(RELATIVE_PATH shown "${CMAKE_SOURCE_DIR}" "${source}")
  set(options ${arg_OPTIONS})
  foreach(definition IN LISTS arg_DEFINES)
    list(APPEND options -D "${definition}")
  endforeach()
  foreach(imports IN LISTS arg_IMPORT_DIRECTORIES)
    get_filename_component(imports "${imports}" ABSOLUTE)
    list(APPEND options -I "${imports}")
  endforeach()
  if(DEFINED arg_PREFIX)
    list(APPEND options --prefix "${arg_PREFIX}")
  endif()
  if(DEFINED arg_ENTRY)
    list(APPEND options -e "${arg_ENTRY}")
  endif()
  # CMake's makefiles only ever add to this cache, and would rebuild forever for a deleted import.
  set(cache "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${name}.dir/compiler_depend.internal")
  add_custom_command(OUTPUT ${ARGN}
    COMMAND "${CMAKE_COMMAND}" -E rm -f "${cache}"
    COMMAND "${CMAKE_COMMAND}" -E make_directory "${folder}"
    COMMAND tl::tlc "${source}" -t ${arg_TARGET} ${options} -o "${output}"
      -MD -MF "${output}.d" --plain-deps
    DEPENDS "${source}" "$<TARGET_FILE:tl::tlc>"
    DEPFILE "${output}.d"
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    COMMENT "Compiling ${shown}"
    VERBATIM)
endfunction()

macro(_tl_check_sources caller)
  if(NOT arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "${caller}(${name}): no source was given")
  endif()
  foreach(source IN LISTS arg_UNPARSED_ARGUMENTS)
    if(NOT source MATCHES "\\.(tl|sx)$")
      message(FATAL_ERROR "${caller}(${name}): '${source}' is not a keyword, nor a .tl or .sx file")
    endif()
  endforeach()
endmacro()

function(tl_add_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg
    "STATIC;SHARED" "TARGET;PREFIX;ENTRY" "DEFINES;IMPORT_DIRECTORIES;OPTIONS")
  _tl_check_sources(tl_add_library)
  if(NOT DEFINED arg_TARGET)
    set(arg_TARGET cpu)
  endif()
  get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  if(NOT arg_TARGET MATCHES "^(cpu|c)$")
    message(FATAL_ERROR "tl_add_library(${name}): TARGET is cpu or c, not '${arg_TARGET}'")
  elseif("C" IN_LIST languages)
    set(linker C)
  elseif("CXX" IN_LIST languages AND NOT arg_TARGET MATCHES "^c$")
    set(linker CXX)
  else()
    message(FATAL_ERROR "tl_add_library(${name}): add C to the project's languages")
  endif()

  set(suffix .o)
  if(arg_TARGET MATCHES "^c$")
    set(suffix .c)
  endif()
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/tl-generated/${name}")
  set(outputs "")
  foreach(source IN LISTS arg_UNPARSED_ARGUMENTS)
    get_filename_component(stem "${source}" NAME_WLE)
    if("${folder}/${stem}.h" IN_LIST outputs)
      message(FATAL_ERROR "tl_add_library(${name}): two sources would both write ${stem}.h")
    endif()
    set(written "${folder}/${stem}${suffix}" "${folder}/${stem}.h")
    _tl_compile("${source}" "${folder}/${stem}${suffix}" ${written})
    list(APPEND outputs ${written})
  endforeach()

  set(kind "") # as BUILD_SHARED_LIBS says
  if(arg_SHARED)
    set(kind SHARED)
  elseif(arg_STATIC)
    set(kind STATIC)
  endif()
  add_library(${name} ${kind} ${outputs})
  set_target_properties(${name} PROPERTIES
    LINKER_LANGUAGE ${linker} POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET default)
  target_include_directories(${name} INTERFACE
    "$<BUILD_INTERFACE:${folder}>" "$<BUILD_INTERFACE:${CMAKE_CURRENT_BINARY_DIR}/tl-generated>")
  target_link_libraries(${name} PUBLIC tl::runtime)
  # A shared library is never unloaded, because the pool's threads run its code.
  target_link_options(${name} PRIVATE "LINKER:-z,nodelete")
  if(arg_TARGET MATCHES "^c$")
    target_compile_options(${name} PRIVATE $<$<CONFIG:>:-O2>)
    if(NOT CMAKE_CROSSCOMPILING AND NOT CMAKE_C_FLAGS MATCHES "-m(arch|cpu)=")
      target_compile_options(${name} BEFORE PRIVATE -march=native)
    endif()
  endif()
endfunction()

function(tl_add_tensix_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "ENTRY" "DEFINES;IMPORT_DIRECTORIES;OPTIONS")
  _tl_check_sources(tl_add_tensix_program)
  list(LENGTH arg_UNPARSED_ARGUMENTS count)
  if(count GREATER 1)
    message(FATAL_ERROR "tl_add_tensix_program(${name}): a program has one source")
  endif()
  set(arg_TARGET tensix)
  unset(arg_PREFIX)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${name}-tensix")
  _tl_compile("${arg_UNPARSED_ARGUMENTS}" "${folder}" "${folder}/program.json")
  add_custom_target(${name} ALL DEPENDS "${folder}/program.json")
endfunction()

cmake_policy(POP)
