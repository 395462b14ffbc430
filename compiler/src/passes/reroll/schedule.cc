#include "passes/reroll/schedule.h"

#include <algorithm>
#include <iterator>
#include <optional>
#include <utility>

#include "thresholds.h"

namespace tracery::detail::inline compiler {
namespace {

using Stages = std::vector<std::vector<int>>;  // the nodes of each
using ByNode = std::unordered_map<int, int>;

ByNode numbered(const Stages& stages) {
  ByNode numbers;
  for (int stage = 0; stage < std::ssize(stages); ++stage) {
    for (const int node : stages[stage]) numbers[node] = stage;
  }
  return numbers;
}

// One odd turn can unite two statements with the same op. They part again by what they read.
Stages parted(const Packs& all, const Stages& stages) {
  const ByNode numbers = numbered(stages);
  Stages parts;
  for (const std::vector<int>& nodes : stages) {
    std::map<std::vector<int>, std::vector<int>> by_operands;
    for (const int node : nodes) {
      std::vector<int> key;
      for (const ValueId id : all.nodes[node].operands) {
        const int maker = all.makers[id];
        key.push_back(maker < 0 ? -1
                      : numbers.contains(maker)
                          ? numbers.at(maker)
                          : -1 - static_cast<int>(all.members[all.nodes[maker].pack].size()));
      }
      by_operands[key].push_back(node);
    }
    std::vector<int> rest;
    for (auto& [key, alike] : by_operands) {
      if (std::ssize(alike) >= fewest_rerolled_turns) {
        parts.push_back(std::move(alike));
      } else {
        std::ranges::copy(alike, std::back_inserter(rest));
      }
    }
    if (!rest.empty()) parts.push_back(std::move(rest));
  }
  return parts;
}

// The longest path to each node, within the recurrence.
ByNode depths_of(const Packs& all, const std::vector<int>& nodes) {
  ByNode depths;
  for (const int node : nodes) {
    int depth = 0;
    for (const ValueId id : all.nodes[node].operands) {
      if (const auto read = depths.find(all.makers[id]); read != depths.end())
        depth = std::max(depth, read->second + 1);
    }
    depths[node] = depth;
  }
  return depths;
}

// By where their nodes usually stand between two of the largest stage, so that one step is one
// turn. `progress` rises along every path.
Stages in_order(const Stages& stages, const ByNode& progress) {
  std::vector<int> marks;
  for (const int node : *std::ranges::max_element(stages, {}, &std::vector<int>::size))
    marks.push_back(progress.at(node));
  std::ranges::sort(marks);
  std::vector<std::pair<double, std::size_t>> phases;
  for (const std::vector<int>& nodes : stages) {
    std::vector<double> own;
    for (const int node : nodes) {
      const auto next = std::ranges::upper_bound(marks, progress.at(node));
      if (next == marks.begin() || next == marks.end()) continue;
      own.push_back(static_cast<double>(progress.at(node) - next[-1]) / (*next - next[-1]));
    }
    std::ranges::sort(own);
    phases.emplace_back(own.empty() ? 0 : own[own.size() / 2], phases.size());
  }
  std::ranges::sort(phases);
  Stages ordered;
  for (const auto& phase : phases) ordered.push_back(stages[phase.second]);
  return ordered;
}

RecurrenceSchedule earliest_steps(const Packs& all, const std::vector<int>& nodes,
                                  const ByNode& stages) {
  RecurrenceSchedule schedule;
  for (const int node : nodes) {
    const int stage = stages.at(node);
    std::int64_t step = 0;
    for (const ValueId id : all.nodes[node].operands) {
      const auto read = schedule.slots.find(all.makers[id]);
      if (read != schedule.slots.end())
        step = std::max(step, read->second.step + (read->second.stage >= stage ? 1 : 0));
    }
    if (step == std::ssize(schedule.steps)) schedule.steps.emplace_back();
    std::vector<int>& lanes = schedule.steps[step][stage];
    schedule.slots[node] = {stage, step, std::ssize(lanes)};
    lanes.push_back(node);
  }
  return schedule;
}

// What a scan would compute, with the lanes that it masks. The steps at its ends are left out of
// it.
std::size_t slots_of(const RecurrenceSchedule& schedule) {
  const std::size_t steps = schedule.steps.size();
  const std::size_t end = std::min<std::size_t>(most_peeled_steps, steps / 4);
  std::map<int, std::size_t> widths;
  for (std::size_t step = end; step + end < steps; ++step) {
    for (const auto& [stage, lanes] : schedule.steps[step])
      widths[stage] = std::max(widths[stage], lanes.size());
  }
  std::size_t slots = 0;
  for (const auto& entry : widths) slots += entry.second * steps;
  return slots;
}

}  // namespace

RecurrenceSchedule schedule_recurrence(const Packs& all, const std::vector<int>& packs) {
  constexpr int most_partings = 3;
  Stages stages;
  std::vector<int> nodes;
  ByNode places;
  for (const int pack : packs) {
    stages.push_back(all.members[pack]);
    for (const int node : all.members[pack]) nodes.push_back(places[node] = node);
  }
  std::ranges::sort(nodes);
  // Either measure of progress can be misled: places by lanes that take turns in the program, and
  // depths by lanes of different lengths.
  const ByNode depths = depths_of(all, nodes);
  std::optional<RecurrenceSchedule> best;
  for (int round = 0; round <= most_partings; ++round, stages = parted(all, stages)) {
    for (const ByNode* progress : {&std::as_const(places), &depths}) {
      RecurrenceSchedule next = earliest_steps(all, nodes, numbered(in_order(stages, *progress)));
      if (!best || slots_of(next) < slots_of(*best)) best = std::move(next);
      if (slots_of(*best) <= nodes.size() + nodes.size() / 8) return std::move(*best);
    }
  }
  return std::move(*best);
}

}  // namespace tracery::detail::inline compiler
