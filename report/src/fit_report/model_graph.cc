// The model is staged with a new input in the place of every site's value. A site's parents are
// then the inputs that its distribution or its own value needs.
#include "fit_report/model_graph.h"

#include <tracery/core/ops.h>
#include <tracery/distributions/improper.h>
#include <tracery/handlers/seed.h>
#include <tracery/handlers/trace.h>

#include <algorithm>
#include <map>
#include <set>

#include "core/program.h"
#include "handlers/handling.h"
#include "handlers/hints.h"

namespace tracery::detail::inline report {
namespace {

bool is_node(const Site& site) {
  if (site.infer.contains(remembered_hint)) return false;
  return site.kind == SiteKind::sample || site.kind == SiteKind::deterministic ||
         site.kind == SiteKind::param;
}

class Cutter final : public Handler {
 public:
  struct Loop {
    Array position;  // tells it from the others
    GraphPlate plate;
  };

  explicit Cutter(Stage& stage) : stage_(stage) {}

  // Spares a draw, which an improper prior could not make.
  void process(Site& site) override {
    if (site.kind == SiteKind::sample && !site.value.has_value()) {
      site.value = zeros(site.distribution.shape());
    }
  }

  void postprocess(Site& site) override {
    if (!is_node(site) || site.done) return;
    if (site.kind == SiteKind::deterministic) site.intermediates = {site.value};
    site.value = stage_.add_input(type_of(site.value));
    inputs.push_back(site.value);
    owners.push_back(site.name);

    std::vector<Loop>& around = loops[site.name] = {};
    if (site.transit.shared) return;
    for (const Frame* frame : visible_frames(site)) {
      if (!frame->stacks()) continue;
      around.push_back(
          {frame->position, {frame->kind == FrameKind::scan ? "scan" : "vmap", frame->length}});
    }
  }

  Leaves inputs;
  std::vector<std::string> owners;  // the site of each input
  std::map<std::string, std::vector<Loop>> loops;

 private:
  Stage& stage_;
};

std::string role_of(const Site& site) {
  if (site.kind != SiteKind::sample) return to_string(site.kind);
  if (site.distribution.family() == Unit(0.0).family()) return "factor";
  return site.observed ? "observed" : "latent";
}

Leaves arguments_of(const Site& site) {
  Leaves arguments = joined(site.intermediates, Leaves{site.scale, site.mask, site.active});
  return joined(arguments, site.distribution.parameters());
}

class GraphBuilder {
 public:
  GraphBuilder(const Trace& sites, const Cutter& cutter) : sites_(sites), cutter_(cutter) {}

  void add(const Site& site) {
    const std::string whole = whole_name(site.name);
    const auto [entry, is_new] = node_by_site_.emplace(whole, graph.nodes.size());
    node_by_site_[site.name] = entry->second;
    if (!is_new) return;
    if (graph.nodes.size() == ModelGraph::max_nodes) {
      throw Error(text("the model has more than ", ModelGraph::max_nodes, " sites"));
    }
    GraphNode node{.name = whole, .role = whole == site.name ? role_of(site) : "partly observed"};
    if (site.kind == SiteKind::sample) node.distribution = site.distribution.name();
    for (const PlateFrame& plate : site.plates) node.plates.push_back(index_of(plate));
    for (const Cutter::Loop& loop : cutter_.loops.at(site.name)) {
      node.plates.push_back(index_of(loop));
    }
    graph.nodes.push_back(std::move(node));
  }

  void link(const Site& site, const Flags& needed_inputs) {
    std::vector<std::size_t>& parents = graph.nodes[node_by_site_.at(site.name)].parents;
    for (std::size_t i = 0; i < cutter_.owners.size(); ++i) {
      const std::string& parent = cutter_.owners[i];
      const bool is_own_half = parent != site.name && whole_name(parent) == site.name;
      if (needed_inputs[i] && !is_own_half) parents.push_back(node_by_site_.at(parent));
    }
    const std::set<std::size_t> distinct(parents.begin(), parents.end());
    parents.assign(distinct.begin(), distinct.end());
  }

  ModelGraph graph;

 private:
  // The three sites that obs_mask makes are one node.
  std::string whole_name(const std::string& name) const {
    for (const std::string_view suffix : {observed_suffix, unobserved_suffix}) {
      if (!name.ends_with(suffix)) continue;
      std::string whole = name.substr(0, name.size() - suffix.size());
      const Site* half = sites_.find(text(whole, unobserved_suffix));
      if (half != nullptr && half->infer.contains(imputed_hint)) return whole;
    }
    return name;
  }

  std::size_t index_of(const PlateFrame& plate) {
    const auto [entry, is_new] = plate_by_name_.emplace(plate.name, graph.plates.size());
    if (is_new) graph.plates.push_back({plate.name, plate.size});
    return entry->second;
  }

  std::size_t index_of(const Cutter::Loop& loop) {
    const Stage* body = node_of(loop.position).stage.get();
    const auto [entry, is_new] = plate_by_body_.emplace(body, graph.plates.size());
    if (is_new) graph.plates.push_back(loop.plate);
    return entry->second;
  }

  const Trace& sites_;
  const Cutter& cutter_;
  std::map<std::string, std::size_t> node_by_site_;
  std::map<std::string, std::size_t> plate_by_name_;
  std::map<const Stage*, std::size_t> plate_by_body_;
};

}  // namespace

ModelGraph model_graph(const std::function<void()>& model) {
  StageScope stage;
  const Barrier barrier;
  const Seed seed(0);
  Cutter cutter(*Stage::innermost());
  const Trace sites = trace(model);

  for (const Site& site : sites) {
    if (site.infer.contains(recorded_hint)) throw Error("a saved program does not hold its graph");
  }
  GraphBuilder builder(sites, cutter);
  for (const Site& site : sites) {
    if (is_node(site)) builder.add(site);
  }
  for (const Site& site : sites) {
    if (!is_node(site)) continue;
    const Closure closure = stage->program(cutter.inputs, arguments_of(site));
    const Program& program = *closure.program;
    builder.link(site, needed_inputs(program, Flags(program.outputs.size(), true)));
  }
  return std::move(builder.graph);
}

}  // namespace tracery::detail::inline report
