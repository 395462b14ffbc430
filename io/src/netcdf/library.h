// libnetcdf, loaded when first needed. It brings some forty libraries with it, which would slow
// the start of every model program.
#pragma once

#include <netcdf.h>
#include <netcdf_mem.h>

// clang-format off
#define TRACERY_NETCDF_FUNCTIONS(X) \
  X(close) X(create) X(def_dim) X(def_grp) X(def_var) X(free_string) X(get_att_string) \
  X(get_att_text) X(get_var_string) X(get_vara_double) X(get_vara_longlong) X(inq_att) \
  X(inq_attname) X(inq_dim) X(inq_grpname) X(inq_grps) X(inq_nvars) X(inq_var) X(inq_varnatts) \
  X(open_mem) X(put_att_string) X(put_att_text) X(put_var_string) X(put_vara_double) \
  X(put_vara_longlong) X(set_fill) X(strerror) X(sync)
// clang-format on

namespace tracery::detail::netcdf {

// Each function under its name without "nc_". Only a Child may call them.
struct Library {
#define TRACERY_DECLARE(name) decltype(&nc_##name) name;  // NOLINT(bugprone-macro-parentheses)
  TRACERY_NETCDF_FUNCTIONS(TRACERY_DECLARE)
#undef TRACERY_DECLARE
};

const Library& library();

}  // namespace tracery::detail::netcdf
