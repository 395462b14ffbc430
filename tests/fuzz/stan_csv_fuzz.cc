// Stan CSV files, one after another with a form feed between them, as the chains of a fit.
#include "fuzz/fuzz.h"
#include "fuzz/use_fit.h"
#include "stan_csv/reader.h"

void tracery::fuzz::read(std::string_view bytes) {
  std::vector<detail::StanCsvChain> chains;
  for (std::size_t begin = 0, end = 0; end < bytes.size() || chains.empty(); begin = end + 1) {
    end = std::min(bytes.find('\f', begin), bytes.size());
    chains.push_back(detail::parse_stan_csv(bytes.substr(begin, end - begin), "chain.csv"));
  }
  use_fit(detail::join_chains(std::move(chains)).fit);
}
