// The table behind a Registry, and its lock.
#include <absl/container/flat_hash_map.h>
#include <cxxabi.h>
#include <tracery/pytree/registry.h>

#include <algorithm>
#include <cstdlib>
#include <mutex>
#include <set>
#include <shared_mutex>
#include <typeindex>

#include "entry.h"
#include "text.h"

namespace tracery::tree::detail {
namespace {

std::string name_of(const std::type_info& type) {
  const std::unique_ptr<char, void (*)(void*)> name(
      abi::__cxa_demangle(type.name(), nullptr, nullptr, nullptr), std::free);
  return name != nullptr ? name.get() : type.name();
}

}  // namespace

struct RuleTable::State {
  std::vector<NodeKind> leaf_kinds;  // never changed, so read without the lock
  std::shared_mutex mutex;
  absl::flat_hash_map<std::type_index, std::shared_ptr<const void>> rules;
  std::vector<Decoder> decoders;
};

RuleTable::RuleTable(const std::vector<NodeKind>& leaf_kinds) : state_(std::make_shared<State>()) {
  for (const NodeKind kind : leaf_kinds) {
    if (is_named(kind))
      throw Error("Registry: only a built-in kind can be a leaf, not " + describe(kind));
  }
  state_->leaf_kinds = leaf_kinds;
}

const char* RuleTable::keep(std::string_view name) {
  static std::mutex mutex;
  static auto* const names = new std::set<std::string>();
  const std::lock_guard lock(mutex);
  return names->emplace(name).first->c_str();
}

void RuleTable::refuse_again(const std::type_info& type) {
  throw Error("Registry: the type " + name_of(type) + " is registered already");
}

void RuleTable::refuse_unknown(const std::type_info& type) {
  throw Error("Registry: the type " + name_of(type) +
              " is not registered and does not convert to the leaf type");
}

void RuleTable::add(const std::type_info& type, Decoder decoder,
                    const std::shared_ptr<const void>& rule) {
  const std::lock_guard lock(state_->mutex);
  if (state_->rules.contains(type)) refuse_again(type);
  for (const Decoder& other : state_->decoders) {
    // Kept names are equal only if their addresses are.
    if (other.name == decoder.name)
      throw Error("Registry: the name " + quote(decoder.name) + " is taken");
  }
  state_->decoders.push_back(decoder);
  state_->rules.emplace(type, rule);
}

const void* RuleTable::find(const std::type_info& type) const {
  const std::shared_lock lock(state_->mutex);
  const auto found = state_->rules.find(type);
  return found == state_->rules.end() ? nullptr : found->second.get();
}

bool RuleTable::is_leaf(NodeKind kind) const {
  return std::count(state_->leaf_kinds.begin(), state_->leaf_kinds.end(), kind) > 0;
}

TreeDef RuleTable::deserialize(std::string_view bytes, std::vector<Decoder> decoders) const {
  {
    const std::shared_lock lock(state_->mutex);
    decoders.insert(decoders.end(), state_->decoders.begin(), state_->decoders.end());
  }
  return detail::deserialize(bytes, decoders);
}

}  // namespace tracery::tree::detail
