// The time and peak memory of reading a CSV file of ten columns, at two sizes.
#include <benchmark/benchmark.h>
#include <tracery/data/data.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <filesystem>
#include <fstream>
#include <random>

#include "peak_memory.h"

namespace {

using tracery::bench::peak_megabytes;

// An integer, a label, a flag and seven reals to their last digit, a few of them missing.
void write_table(const std::string& path, std::int64_t rows) {
  std::mt19937_64 bits(1);
  std::normal_distribution<double> normal;
  std::ofstream out(path);
  out << "id,county,treated,a,b,c,d,e,x,y\n";
  for (std::int64_t row = 0; row < rows; ++row) {
    out << row << ",county " << bits() % 1000 << (bits() % 2 == 0 ? ",TRUE" : ",FALSE");
    for (int column = 0; column < 7; ++column) {
      std::array<char, 32> cell{','};
      const char* end = std::to_chars(&cell[1], cell.data() + cell.size(), normal(bits)).ptr;
      out.write(cell.data(), bits() % 100 == 0 ? 1 : end - cell.data());
    }
    out << '\n';
  }
}

void csv_data(benchmark::State& state) {
  const std::string path =
      std::filesystem::temp_directory_path() / ("tracery-bench-" + std::to_string(getpid()));
  write_table(path, state.range());
  const auto read = [&] { benchmark::DoNotOptimize(tracery::Data::read(path)); };
  state.counters["file_MB"] = static_cast<double>(std::filesystem::file_size(path)) / 1e6;
  state.counters["peak_MB"] = peak_megabytes(read) - peak_megabytes([] {});
  while (state.KeepRunning()) read();
  std::filesystem::remove(path);
}
BENCHMARK(csv_data)->Arg(100'000)->Arg(1'000'000)->Iterations(3)->Unit(benchmark::kMillisecond);

}  // namespace
