// The two kinds of program: a model's own, and `tracery`, which loads one from a file.
#pragma once

#include <tracery/cli/run_cli.h>
#include <tracery/infer/target.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "console.h"
#include "exchange/model_source.h"

namespace tracery::cli {

struct Program {
  std::function<std::unique_ptr<Target>(const Data&)> compile{};
  bool takes_data = true;
  CliOptions options{};
  std::function<void(const Data&)> model{};  // what `compile` compiles; `sample` can do without
  std::string name{};                        // by default that of its file

  bool is_sharded = false;  // its model then has no observations to check or predict
  std::string file{};       // that `tracery` has loaded it from
  std::shared_ptr<const detail::WholeProgram> saved{};  // if that was a saved program

  detail::ModelSource source() const { return {name, model, takes_data, saved}; }

  // Empty if there is no model. The data must outlive it.
  std::function<void()> model_on(const Data& data) const {
    if (!model) return {};
    return [this, &data] { model(data); };
  }
  std::function<void()> model_for_outputs(const Data& data) const {
    return is_sharded ? nullptr : model_on(data);
  }
};

// `words` starts with the program's path. They return the exit status, and throw nothing.
int run(Program program, std::vector<std::string> words, const Console& console);
int run_tool(std::vector<std::string> words, const Console& console);

}  // namespace tracery::cli
