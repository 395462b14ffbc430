#include <tracery/stan/stan_model.h>

#include <filesystem>

#include "check/check.h"
#include "sites/loaded_program.h"
#include "syntax/parse.h"

namespace tracery {
namespace {

StanVariable variable_of(const std::string& name, StanVariable::Block block,
                         const detail::StanType& type) {
  StanVariable variable{name, block, type.base == detail::Base::integer, type.rank()};
  for (const detail::StanType& member : type.members)
    variable.members.push_back(variable_of("", block, member));
  return variable;
}

}  // namespace

StanModel::StanModel(std::shared_ptr<const detail::LoadedProgram> program)
    : program_(std::move(program)) {}

StanModel StanModel::read(const std::string& path, const StanOptions& options) {
  return from_text(detail::read_source(path), path, options);
}

StanModel StanModel::from_text(std::string_view source, const std::string& name,
                               const StanOptions& options) {
  auto program = std::make_shared<detail::LoadedProgram>();
  program->name = std::filesystem::path(name).stem();
  program->options = options;
  detail::parse(program->tree, name, source, options.include_paths);
  detail::check(program->tree);
  for (std::size_t i = 1; i < program->tree.files.size(); ++i) {
    program->included_files.emplace_back(program->tree.files[i].path());
  }
  return StanModel(std::move(program));
}

void StanModel::operator()(const Data& data) const { program_->plan_for(data)->make_sites(); }

const std::string& StanModel::text() const { return program_->tree.whole_text; }

const std::string& StanModel::name() const { return program_->name; }

std::vector<StanVariable> StanModel::variables() const {
  using detail::BlockName;
  using Block = StanVariable::Block;
  std::vector<StanVariable> found;
  for (const auto& [own, block] :
       {std::pair{BlockName::data, Block::data},
        {BlockName::parameters, Block::parameters},
        {BlockName::transformed_parameters, Block::transformed_parameters},
        {BlockName::generated_quantities, Block::generated_quantities}}) {
    for (const detail::Stmt& stmt : program_->tree[own]) {
      if (stmt.declared) found.push_back(variable_of(stmt.name, block, stmt.type));
    }
  }
  return found;
}

const std::vector<std::string>& StanModel::included_files() const {
  return program_->included_files;
}

}  // namespace tracery
