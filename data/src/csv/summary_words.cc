#include "csv/summary_words.h"

#include <absl/container/flat_hash_set.h>
#include <absl/strings/str_split.h>

#include <string>

#include "csv/cells.h"

namespace tracery::detail::inline data::csv {
namespace {

using Words = absl::flat_hash_set<std::string>;

// As `folded` spells them.
const Words& totals() {
  static const Words words = absl::StrSplit(
      "total totals grand_total subtotal sub_total sum summe gesamt insgesamt gesamtsumme "
      "gesamtergebnis zwischensumme totale totales totaux total_général sous_total total_general "
      "total_geral totaal eindtotaal subtotaal totalt i_alt yhteensä razem ogółem celkem összesen "
      "toplam genel_toplam итого всего разом σύνολο 合计 总计 小计 合計 總計 総計 小計 합계 총계 "
      "소계 "
      "المجموع कुल tổng jumlah",
      ' ');
  return words;
}

const Words& statistics() {
  static const Words words = absl::StrSplit(
      "all overall combined average avg mean median count n min max minimum maximum sd std stdev "
      "stddev deviation variance var σ ø ergebnis alle mittel mittelwert durchschnitt anzahl somme "
      "moyenne ensemble suma soma somma summa media média promedio gemiddelde medel średnia "
      "среднее "
      "сумма 平均 平均值 평균",
      ' ');
  return words;
}

}  // namespace

SummaryWord summary_word_in(std::string_view label) {
  constexpr std::size_t longest = 80;
  if (label.size() > longest) return SummaryWord::none;
  std::string name = folded(label);
  name.erase(name.find_last_not_of(":_*") + 1);
  if (totals().contains(name)) return SummaryWord::total;
  for (const auto word : absl::StrSplit(name, absl::ByAnyChar("_:()"))) {
    if (totals().contains(word) || statistics().contains(word)) return SummaryWord::possible;
  }
  return SummaryWord::none;
}

}  // namespace tracery::detail::inline data::csv
