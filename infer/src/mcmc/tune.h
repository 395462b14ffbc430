#pragma once
#include <cstdlib>
#define TUNE(name, value)                                                  \
  ([] {                                                                    \
    static const double x = getenv(#name) ? atof(getenv(#name)) : (value); \
    return x;                                                              \
  }())
