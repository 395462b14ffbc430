// The base of the handlers that are given the names of sites.
#pragma once

#include <tracery/handlers/handler.h>

#include <set>

#pragma GCC visibility push(default)
namespace tracery {

struct SupplyOptions {
  // By default a name that matches no site is an error, since it is usually a slip of the pen.
  bool allow_unused = false;
};

namespace detail::inline handlers {
class ByName : public Handler {
 public:
  ~ByName() noexcept(false);

 protected:
  // `wanted` is what a name must belong to, such as "site" or "param".
  ByName(const char* handler, const char* wanted, const SupplyOptions& options, Location where);

  void expect(const std::string& name) { unused_.insert(name); }
  template <class T>
  void expect_keys(const FrozenDict<T>& entries) {
    for (const auto& [name, entry] : entries) expect(name);
  }
  // The site's entry, if there is one, whose name then counts as used.
  template <class T>
  const T* match(const FrozenDict<T>& entries, const Site& site) {
    note_used(site);
    return entries.find(site.name);
  }
  void note_used(const Site& site) { unused_.erase(site.name); }

 private:
  void note_hidden(const Site& site) override { note_used(site); }

  const char* handler_;
  const char* wanted_;
  SupplyOptions options_;
  Location where_;
  int exceptions_;
  std::set<std::string> unused_;
};
}  // namespace detail::inline handlers

}  // namespace tracery
#pragma GCC visibility pop
