// The `sample` command: runs NUTS and reports on the result.
#pragma once

#include <tracery/infer/target.h>

#include <functional>
#include <memory>

#include "cli/src/arguments.h"
#include "cli/src/console.h"

namespace tracery::cli {

void run_sample(const std::function<void()>& model,
                const std::function<std::unique_ptr<Target>()>& compile, const Arguments& arguments,
                const Console& console);

}  // namespace tracery::cli
