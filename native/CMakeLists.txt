cmake_minimum_required(VERSION 3.24)
project(passexplorer LANGUAGES CXX)

option(PASSEXPLORER_WERROR "Treat compiler warnings as errors" OFF)
option(PASSEXPLORER_FAST_DETECTOR "Build record/fast, which reads LLVM's private layout" ON)
option(PASSEXPLORER_SANITIZE "Build our own code with ASan and UBSan" OFF)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module
  ${SKBUILD_SABI_COMPONENT})
find_package(nanobind CONFIG REQUIRED)

if(LLVM_DIR)
  set(ENV{LLVM_DIR} "${LLVM_DIR}")
endif()
execute_process(
  COMMAND "${Python_EXECUTABLE}" "${CMAKE_CURRENT_SOURCE_DIR}/find_llvm.py"
  OUTPUT_VARIABLE llvm OUTPUT_STRIP_TRAILING_WHITESPACE
  RESULT_VARIABLE llvm_is_missing)
if(llvm_is_missing)
  message(FATAL_ERROR "LLVM 22 is missing. The lines above say how to get it.")
endif()
message(STATUS "Using the LLVM in ${llvm}")

# llvm-config, not LLVM's CMake package: that one insists on libxml2, libedit
# and others, which nothing linked here uses.
function(llvm_config result)
  execute_process(
    COMMAND "${llvm}/bin/llvm-config" ${ARGN}
    OUTPUT_VARIABLE words OUTPUT_STRIP_TRAILING_WHITESPACE
    COMMAND_ERROR_IS_FATAL ANY)
  separate_arguments(words)
  set(${result} ${words} PARENT_SCOPE)
endfunction()
llvm_config(libraries --link-static --libnames
  passes plugins irreader linker mirparser mca all-targets)

# A plugin takes LLVM from this module, and may call what nothing here does.
set(whole_archives libLLVMCore.a libLLVMAnalysis.a libLLVMTransformUtils.a)
list(REMOVE_ITEM libraries ${whole_archives})
list(TRANSFORM whole_archives PREPEND "${llvm}/lib/")
list(TRANSFORM libraries PREPEND "${llvm}/lib/")

# Static too, so that the installed package needs nothing from LLVM's prefix.
# macOS always has zlib, and has no static one.
set(compressors z zstd)
if(APPLE)
  set(compressors zstd)
  list(APPEND libraries z)
endif()
foreach(name ${compressors})
  find_library(static_${name} lib${name}.a HINTS "${llvm}/lib" "${llvm}/../${name}/lib" NO_CACHE)
  if(NOT static_${name})
    message(FATAL_ERROR "lib${name}.a is missing. Install it with one of\n"
      " sudo apt-get install libzstd-dev zlib1g-dev\n"
      " brew install zstd\n"
      " conda install -c conda-forge zlib zstd-static")
  endif()
  list(APPEND libraries "${static_${name}}")
endforeach()

set(schema "${CMAKE_CURRENT_BINARY_DIR}/Schema.h")
add_custom_command(
  OUTPUT "${schema}"
  COMMAND "${Python_EXECUTABLE}" "${CMAKE_CURRENT_SOURCE_DIR}/generate_schema.py" "${schema}"
  DEPENDS generate_schema.py ../passexplorer/store/schema.py ../passexplorer/engine/request.py)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/native/(matching|overlay)/")
if(NOT PASSEXPLORER_FAST_DETECTOR)
  list(FILTER sources EXCLUDE REGEX "/record/fast/")
endif()
# The binding has our own LLVM, and sets it up as opt and llc do. The plugin
# has none, and is loaded by the user's compiler. The rest is in both.
set(captured_files "${CMAKE_CURRENT_SOURCE_DIR}/driver/CapturedFiles.cpp")
# These two are compiled once for the binding and once for the plugin, with different definitions.
set(compiled_twice ${captured_files} "${CMAKE_CURRENT_SOURCE_DIR}/jobs/JobTable.cpp")
set(binding_pattern "/binding/|/inside/|/ir/|/analysis/(Cycles|Flow|Imm)|/driver/(Backend|Input|Opt|RefPrune|Tool)")
set(binding ${sources})
set(plugin ${sources})
list(FILTER binding INCLUDE REGEX "/native(${binding_pattern})[^/]*$")
list(FILTER plugin INCLUDE REGEX "/native/plugin/[^/]*$")
set(shared ${sources})
list(REMOVE_ITEM shared ${binding} ${plugin} ${compiled_twice})
# Only these include Python's headers, so a build for another Python keeps the other objects.
set(python_sources ${binding})
list(FILTER python_sources INCLUDE REGEX "Binding.cpp$")
list(REMOVE_ITEM binding ${python_sources})

add_library(shared OBJECT ${shared} "${schema}")
add_library(binding OBJECT ${binding} "${schema}")
# STABLE_ABI takes effect only where wheel.py-api asks for it, as `make dist` does.
nanobind_add_module(_native STABLE_ABI NOMINSIZE NOSTRIP NB_SUPPRESS_WARNINGS
  ${python_sources} ${compiled_twice})
add_library(_plugin MODULE ${plugin} ${compiled_twice})
target_link_libraries(binding PRIVATE shared)
target_link_libraries(_native PRIVATE shared binding)
target_link_libraries(_plugin PRIVATE shared)
target_compile_definitions(_native PRIVATE PX_REPLACEMENTS_VISIBILITY="hidden" PX_BUILT_IN_LLVM=1)
target_compile_definitions(_plugin PRIVATE PX_REPLACEMENTS_VISIBILITY="default" PX_BUILT_IN_LLVM=0)
target_compile_definitions(shared PUBLIC PX_FAST_DETECTOR=$<BOOL:${PASSEXPLORER_FAST_DETECTOR}>)
target_include_directories(shared PUBLIC . "${CMAKE_CURRENT_BINARY_DIR}")
target_include_directories(shared SYSTEM PUBLIC "${llvm}/include")
target_compile_options(shared PUBLIC -O2 -Wall -Wextra -fno-semantic-interposition)
# LLVM's headers pun types. Without this, GCC frees what was moved out of an Expected.
target_compile_options(shared PUBLIC -fno-strict-aliasing)
set_target_properties(shared binding _native _plugin PROPERTIES
  COMPILE_WARNING_AS_ERROR ${PASSEXPLORER_WERROR}
  POSITION_INDEPENDENT_CODE ON
  # LLVM's templates hold static keys, of which a plugin must see our copy.
  CXX_VISIBILITY_PRESET default
  SKIP_BUILD_RPATH ON)
set_target_properties(_plugin PROPERTIES PREFIX "" SUFFIX .plugin OUTPUT_NAME recorder)
if(PASSEXPLORER_SANITIZE)
  # LLVM's libraries are not instrumented, and its headers lay allocators out
  # otherwise where they see ASan. Some of its classes have no type information.
  set(sanitizers -fsanitize=address,undefined -fno-sanitize=vptr -fno-sanitize-recover=all)
  set(instrumented ${sanitizers} -g1 -O1 -U__SANITIZE_ADDRESS__)
  target_compile_options(shared PUBLIC ${instrumented})
  # GCC's shared UBSan ignores log_path when ASan is loaded too.
  set(runtimes ${sanitizers} $<$<CXX_COMPILER_ID:GNU>:-static-libubsan>)
  target_link_options(shared INTERFACE ${runtimes})
endif()
# rustc's LLVM has no type information, and only nanobind needs any.
list(FILTER sources EXCLUDE REGEX "Binding.cpp$")
set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS -fno-rtti)
set_property(SOURCE ${captured_files} APPEND PROPERTY COMPILE_OPTIONS -fno-sanitize=all)
list(JOIN whole_archives "," whole_archives)
target_link_libraries(_native PRIVATE "$<LINK_LIBRARY:WHOLE_ARCHIVE,${whole_archives}>" ${libraries})
if(NOT APPLE)
  target_link_options(_native PRIVATE "LINKER:-Bsymbolic" "LINKER:--exclude-libs,libz.a:libzstd.a")
  # An older GNU ld, such as Debian 12's, turns a "push" that a newer assembler
  # marked for relaxing into a "call". conda-forge's LLVM has those.
  target_link_options(_native PRIVATE "LINKER:--no-relax")
  # A compiler that lacks a symbol refuses the plugin at once, not in mid-run.
  target_link_options(_plugin PRIVATE "LINKER:-z,now" "LINKER:-Bsymbolic-functions")
else()
  target_link_options(_plugin PRIVATE "LINKER:-undefined,dynamic_lookup")
endif()

# See inside/Hooks.h. Apple's linker has no --wrap.
set(hooks "#define PX_HOOKS $<NOT:$<PLATFORM_ID:Darwin>>\n")
set(visitors "#define PX_VISITORS(X)")
file(GLOB hook_tables CONFIGURE_DEPENDS inside/*hooks.txt)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${hook_tables})
set(lines "")
foreach(table ${hook_tables})
  file(STRINGS ${table} rows REGEX "^[A-Z]")
  list(APPEND lines ${rows})
endforeach()
foreach(line ${lines})
  string(REGEX MATCH "^(.+) (.+)$" line "${line}")
  if(CMAKE_MATCH_1 STREQUAL Visitor)
    string(APPEND visitors " X(${CMAKE_MATCH_2})")
  else()
    string(APPEND hooks "#define PX_SYMBOL_${CMAKE_MATCH_1} \"${CMAKE_MATCH_2}\"\n")
  endif()
  if(NOT APPLE)
    target_link_options(_native PRIVATE "LINKER:--wrap=${CMAKE_MATCH_2}")
  endif()
endforeach()
file(GENERATE OUTPUT HookSymbols.h CONTENT "${hooks}${visitors}\n")

# _matching is loaded in the kernel, perhaps beside llvmlite's LLVM, so it
# exports nothing of ours or of LLVM's.
file(GLOB matching CONFIGURE_DEPENDS matching/*.cpp)
nanobind_add_module(_matching STABLE_ABI NOMINSIZE NOSTRIP NB_SUPPRESS_WARNINGS
  NB_DOMAIN passexplorer_matching ${matching})
target_include_directories(_matching PRIVATE .)
target_include_directories(_matching SYSTEM PRIVATE "${llvm}/include")
target_compile_options(_matching PRIVATE -O3 -Wall -Wextra -fno-strict-aliasing)
set_target_properties(_matching PROPERTIES
  COMPILE_WARNING_AS_ERROR ${PASSEXPLORER_WERROR} SKIP_BUILD_RPATH ON)
target_link_libraries(_matching PRIVATE
  "${llvm}/lib/libLLVMSupport.a" "${llvm}/lib/libLLVMDemangle.a")
if(NOT APPLE)
  target_link_options(_matching PRIVATE "LINKER:--exclude-libs,ALL")
endif()
if(PASSEXPLORER_SANITIZE)
  target_compile_options(_matching PRIVATE ${instrumented} -UNDEBUG)
  target_link_options(_matching PRIVATE ${runtimes})
endif()
install(TARGETS _matching DESTINATION passexplorer)

# The overlay is preloaded into compilers and all that they start, so it has no C++
# runtime, nor a sanitizer's.
if(NOT APPLE)
  add_library(overlay MODULE
    overlay/InnerOpens.cpp overlay/Listing.cpp overlay/Overlay.cpp overlay/Replacements.cpp)
  target_include_directories(overlay PRIVATE .)
  target_compile_options(overlay PRIVATE -O2 -Wall -Wextra -fno-exceptions -fvisibility=hidden)
  target_link_libraries(overlay PRIVATE "-Wl,--as-needed" ${CMAKE_DL_LIBS})
  set_target_properties(overlay PROPERTIES PREFIX "" SUFFIX .preload
    COMPILE_WARNING_AS_ERROR ${PASSEXPLORER_WERROR} SKIP_BUILD_RPATH ON)
  install(TARGETS overlay DESTINATION passexplorer)
endif()

# The symbol tables name the frames of a crash or an edit, and are never loaded. So
# these are installed as plain programs, which, unlike targets, are not stripped.
if(NOT PASSEXPLORER_SANITIZE)
  target_link_options(shared INTERFACE "LINKER:-S")
endif()
install(PROGRAMS $<TARGET_FILE:_native> $<TARGET_FILE:_plugin> DESTINATION passexplorer)
if(NOT SKBUILD_STATE STREQUAL "editable")
  file(GLOB notebooks ../notebooks/*.ipynb)
  install(FILES ${notebooks} DESTINATION passexplorer/notebooks)
endif()
