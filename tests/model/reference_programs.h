// The programs that programs.json describes in pseudocode, by id.
#pragma once

#include <tracery/core/trees.h>

#include <map>
#include <string>

namespace tracery::testing {

using ReferenceProgram = void (*)(const Values& data);
const std::map<std::string, ReferenceProgram>& reference_programs();

}  // namespace tracery::testing
