add_executable(tracery_generate_ops tools/generate_ops.cc tools/op_table.cc)
target_compile_features(tracery_generate_ops PRIVATE cxx_std_20)
target_compile_options(tracery_generate_ops PRIVATE -O0)
target_link_libraries(tracery_generate_ops PRIVATE tracery_yaml)
tracery_set_warnings(tracery_generate_ops)

set(op_header ${PROJECT_BINARY_DIR}/generated/core/op.h)
set(op_spellings ${PROJECT_BINARY_DIR}/generated/core/op_spellings.inc)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/generated/core)
add_custom_command(
  OUTPUT ${op_header} ${op_spellings}
  COMMAND tracery_generate_ops ${CMAKE_CURRENT_SOURCE_DIR}/ops.yaml ${op_header} ${op_spellings}
  DEPENDS tracery_generate_ops ops.yaml)
add_custom_target(tracery_generated DEPENDS ${op_header} ${op_spellings})

list(JOIN TRACERY_FOLDERS "\",\"" folders)
set_property(SOURCE src/origin.cc PROPERTY COMPILE_DEFINITIONS "TRACERY_FOLDERS=\"${folders}\"")
tracery_add_library(COLD "axes/|control/|custom/|functions/|ode/|solvers/|sparse/|transforms/|verify/")
# Elements of every type are moved as 64-bit words.
target_compile_options(tracery_core PRIVATE -fno-strict-aliasing)
add_dependencies(tracery_core tracery_generated)
target_link_libraries(tracery_core PRIVATE absl::hash $<BUILD_INTERFACE:Boost::headers>
                                           $<BUILD_INTERFACE:Eigen3::Eigen>
                                           $<BUILD_INTERFACE:tracery_xtensor>)

# See src/numerics/dense.h.
function(tracery_add_dense_kernels width)
  set(target tracery_dense_${width})
  add_library(${target} OBJECT dense/kernels.cc)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON
                                             CXX_VISIBILITY_PRESET hidden)
  target_compile_features(${target} PRIVATE cxx_std_20)
  # Unless Eigen unrolls an expression on a strip, the strip cannot stay in registers.
  target_compile_definitions(${target} PRIVATE Eigen=tracery_eigen_${width} EIGEN_NO_DEBUG
                                               EIGEN_UNROLLING_LIMIT=400
                                               TRACERY_KERNELS=${width}_kernels)
  target_compile_options(${target} PRIVATE -O2 -ffp-contract=fast ${ARGN})
  target_include_directories(${target} PRIVATE src)
  target_link_libraries(${target} PRIVATE Eigen3::Eigen)
  tracery_set_warnings(${target})
  target_sources(tracery_core PRIVATE $<TARGET_OBJECTS:${target}>)
endfunction()

tracery_add_dense_kernels(baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  tracery_add_dense_kernels(avx2 -mavx2 -mfma)
endif()
