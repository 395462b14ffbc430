#include <absl/container/flat_hash_map.h>
#include <tracery/core/ops.h>
#include <tracery/handlers/trace.h>

#include <cstdlib>
#include <map>
#include <utility>

#include "handlers/hints.h"
#include "recorder.h"
#include "stack.h"

namespace tracery {

// A name keeps its hash, so that a growing table need not visit every site again.
struct detail::SiteIndex {
  struct Name {
    explicit Name(std::string_view text) : hash(std::hash<std::string_view>()(text)), text(text) {}
    bool operator==(const Name&) const = default;

    std::size_t hash;
    std::string_view text;
  };
  struct Hash {
    std::size_t operator()(const Name& name) const { return name.hash; }
  };

  absl::flat_hash_map<Name, const Site*, Hash> sites;
};

namespace {

using detail::fail;

class Recorder;
thread_local Recorder* innermost_recorder = nullptr;

class Recorder final : public Handler {
 public:
  Recorder() : outer_(std::exchange(innermost_recorder, this)) {}
  ~Recorder() { innermost_recorder = outer_; }

  // A plate that is opened again has the same members.
  void process(Site& site) override {
    if (site.kind != SiteKind::plate || site.value.has_value()) return;
    if (const Site* first = recorded.find(site.name); first != nullptr && repeats(*first, site)) {
      site.value = first->value;
    }
  }

  void postprocess(Site& site) override {
    if (site.kind == SiteKind::prng_key || site.kind == SiteKind::subsample) return;
    for (const detail::Frame* frame : detail::visible_frames(site)) {
      if (frame->kind != detail::FrameKind::while_loop || site.transit.shared) continue;
      fail("a site in a while_loop cannot be recorded, since nobody knows how often it runs. Use ",
           "scan or fori_loop with concrete bounds, or hide it with a Block");
    }
    if (site.in_step()) return;
    if (site.transit.shared) {
      if (const Site* first = recorded.find(site.name); first != nullptr && repeats(*first, site))
        return;
    }
    recorded.add(site);
  }

  Trace recorded;
  std::string complaint;

 private:
  // Plates and params may be named again, for the same thing.
  static bool repeats(const Site& first, const Site& again) {
    if (first.kind == SiteKind::param && again.kind == SiteKind::param) {
      return first.value.shape() == again.value.shape();
    }
    return first.kind == SiteKind::plate && again.kind == SiteKind::plate &&
           first.plates.back().size == again.plates.back().size &&
           first.plates.back().subsample_size == again.plates.back().subsample_size;
  }

  Recorder* outer_;
};

}  // namespace

bool detail::report_when_traced(const std::string& message) {
  if (innermost_recorder == nullptr) return false;
  if (innermost_recorder->complaint.empty()) innermost_recorder->complaint = message;
  return true;
}

const Site* Trace::find(std::string_view name) const {
  if (!index_) return nullptr;
  const auto found = index_->sites.find(detail::SiteIndex::Name(name));
  return found == index_->sites.end() ? nullptr : found->second;
}

const Site& Trace::operator[](std::string_view name) const {
  if (const Site* site = find(name)) return *site;
  constexpr std::size_t listed = 12;
  std::string names;
  for (std::size_t i = 0; i < std::min(size(), listed); ++i) names += " '" + sites_[i]->name + "'";
  throw Error(detail::text("the trace has no site '", name, "'; it has", empty() ? " none" : names,
                           size() > listed ? " and more" : ""));
}

void Trace::add(Site site) {
  auto kept = std::make_shared<const Site>(std::move(site));
  if (index_.use_count() != 1) {
    index_ = std::make_shared<detail::SiteIndex>(index_ ? *index_ : detail::SiteIndex());
  }
  const auto [entry, is_new] =
      index_->sites.emplace(detail::SiteIndex::Name(kept->name), kept.get());
  if (!is_new) {
    const Site& first = *entry->second;
    const detail::OriginScope origin(kept->location, &kept->name);
    fail("the name is repeated: a ", first.kind, " site",
         first.location.file != nullptr ? detail::text(" on line ", first.location.line) : "",
         " has it already. In a loop, use scan or a Plate, or add the index to the name");
  }
  sites_.push_back(std::move(kept));
}

Trace Trace::step(const Operand& index) const {
  if (index.rank() != 0) fail("Trace::step: needs one index, not shape ", index.shape());
  auto [leaves, def] = tree::flatten<Array>(*this);
  const Shape steps =
      leaves.empty() || leaves[0].rank() == 0 ? Shape() : leaves[0].shape().first(1);
  for (std::size_t i = 0; i < leaves.size(); ++i) {
    Array& leaf = leaves[i];
    if (leaf.rank() == 0 || leaf.shape().first(1) != steps) {
      fail("Trace::step: the trace is not stacked, since ", to_string(def.paths()[i]),
           " has shape ", leaf.shape());
    }
    const bool known = index.is_concrete() && index.dtype() == DType::i64;
    leaf = known ? leaf[index.item<std::int64_t>()] : leaf[index];
  }
  return tree::unflatten<Trace>(def, leaves);
}

Values Trace::latents() const {
  Values values;
  for (const Site& site : *this) {
    if (site.kind == SiteKind::param || (site.kind == SiteKind::sample && !site.observed)) {
      values.set(site.name, site.value);
    }
  }
  return values;
}

Array Trace::log_prob() const {
  Array total = 0.0;
  for (const Site& site : *this) {
    if (site.kind == SiteKind::sample) total += sum(site.log_prob());
  }
  return total;
}

namespace {

Trace in_wanted_order(Trace recorded) {
  std::multimap<long, const Site*> placed;
  for (const Site& site : recorded) {
    const auto hint = site.infer.find(detail::position_hint);
    if (hint != site.infer.end())
      placed.emplace(std::strtol(hint->second.c_str(), nullptr, 10), &site);
  }
  if (placed.empty()) return recorded;
  Trace sorted;
  auto next = placed.begin();
  for (const Site& site : recorded)
    sorted.add(site.infer.contains(detail::position_hint) ? *next++->second : site);
  return sorted;
}

}  // namespace

Trace trace(const std::function<void()>& model) {
  Recorder recorder;
  model();
  if (!recorder.complaint.empty()) throw Error(recorder.complaint);
  return in_wanted_order(std::move(recorder.recorded));
}

}  // namespace tracery
