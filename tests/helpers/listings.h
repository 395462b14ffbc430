// Inspections made by hand, for the files that are written from them.
#pragma once

#include "compiler/listing.h"

namespace tracery::testing {

// `model` calls `link`, whose two equations are in a site. The last equation has no source.
inline detail::Listing small_listing() {
  return {.frames = {{"link", "/src/link.h", 4},
                     {"model", "/src/model.cc", 12},
                     {"model", "/src/model.cc", 13}},
          .stacks = {{0, 1}, {2}},
          .lines = {{.text = "x: f64[8] = input"},
                    {"a: f64[8] = exp x", 1, true, "exp", "f64[8]", "y", 0, 80, {0}},
                    {"b: f64[8] = exp a", 1, true, "exp", "f64[8]", "y", 0, 80, {1}},
                    {"c: f64[8] = add a b", 0, true, "add", "f64[8]", "", 1, 8, {1, 2}},
                    {"d: f64[] = sum c", 0, true, "sum", "f64[]", "", -1, 700, {3}},
                    {.text = "return d", .inputs = {4}}}};
}

}  // namespace tracery::testing
