#include <tracery/compiler/jit.h>

#include <mutex>

#include "compiler/executable.h"
#include "core/effects.h"

namespace tracery::detail::inline compiler {

class JitCache {
 public:
  struct Key {
    const std::type_info* signature;
    tree::TreeDef def;
    std::vector<Type> types;

    bool operator==(const Key& other) const {
      return *signature == *other.signature && types == other.types && def == other.def;
    }
  };
  struct Entry {
    Key key;
    Executable executable;
    tree::TreeDef result_def;
  };

  std::shared_ptr<const Entry> find(const Key& key) {
    const std::scoped_lock lock(mutex_);
    for (const auto& entry : entries_) {
      if (entry->key == key) return entry;
    }
    return nullptr;
  }

  void add(std::shared_ptr<const Entry> entry) {
    constexpr std::size_t most_entries = 64;
    const std::scoped_lock lock(mutex_);
    if (entries_.size() == most_entries) entries_.erase(entries_.begin());
    entries_.push_back(std::move(entry));
  }

 private:
  std::mutex mutex_;
  std::vector<std::shared_ptr<const Entry>> entries_;
};

std::shared_ptr<JitCache> make_jit_cache() { return std::make_shared<JitCache>(); }

Flat call_jitted(JitCache& cache, const std::type_info& signature, const FlatFunction& f,
                 const Flat& arguments) {
  // Inside staged code, the function joins the program that is being built.
  if (Stage::innermost() != nullptr) return f(arguments.leaves);

  JitCache::Key key{&signature, arguments.def, {}};
  for (const Array& leaf : arguments.leaves) key.types.push_back(type_of(leaf));
  if (const auto entry = cache.find(key)) {
    return {entry->executable(arguments.leaves), entry->result_def};
  }
  StagedCall call(f, arguments.leaves);
  const auto entry = std::make_shared<const JitCache::Entry>(
      JitCache::Entry{std::move(key), Executable(call.closure()), call.result_def()});
  if (!call.has_effects()) cache.add(entry);
  return call.finish(entry->executable(arguments.leaves));
}

}  // namespace tracery::detail::inline compiler
