// Runs a program file for the Python tests, and prints JSON.
//   interop_programs evaluate FILE POSITIONS  its figures at each position of a JSON file
//   interop_programs time FILE DRAWS          CPU seconds and leapfrog steps after warm-up
#include <tracery/exchange/program.h>
#include <tracery/infer/nuts.h>

#include <ctime>
#include <fstream>
#include <iostream>

#include "helpers/target_figures.h"

namespace {

using nlohmann::json;
using namespace tracery;

json evaluate(const Target& target, const std::string& positions) {
  json figures;
  for (const json& position : json::parse(std::ifstream(positions))) {
    figures.push_back(testing::figures_at(target, position));
  }
  return figures;
}

json time_chain(const Target& target, int draws) {
  struct Timer final : Sink {
    void end_warmup(int, const Adaptation&) override { start = std::clock(); }
    void draw(int, const DrawStats&, std::span<const double>) override {}
    void end_chain(int, const ChainRecord& record) override {
      result = {{"seconds", static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC},
                {"steps", record.leapfrog_steps}};
    }
    std::clock_t start = 0;
    json result;
  } timer;
  nuts(target, {.chains = 1, .warmup = draws, .draws = draws, .sinks = {&timer}});
  return timer.result;
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  const auto target = load_program(words.at(1));
  std::cout << (words[0] == "time" ? time_chain(*target, std::stoi(words.at(2)))
                                   : evaluate(*target, words.at(2)));
}
