// Histograms, and the densities smoothed from them.

// Bins over the draws, less far tails that would squeeze the rest. Integers get whole bins.
function binsFor(values, count, discrete = false) {
  const sorted = sortedFinite(values);
  const [near, far] = [quantile(sorted, 0.05), quantile(sorted, 0.95)];
  const reach = far - near || Infinity;
  const low = Math.max(sorted[0], near - 1.5 * reach);
  const high = Math.min(sorted.at(-1), far + 1.5 * reach);
  if (discrete || low === high) {
    const width = Math.max(Math.ceil((high - low + 1) / 40), Math.abs(low) * 1e-9);
    return {first: low - width / 2, width, count: Math.floor((high - low) / width + 1.5), discrete: true};
  }
  const width = high / (count - 1) - low / (count - 1);
  return {first: low - width / 2, width, count};
}

// In halves here and below, so that the widest range does not overflow.
const binEdge = (bins, i) => 2 * (bins.first / 2 + bins.width / 2 * i);
const binAxis = bins => ({low: bins.first, high: binEdge(bins, bins.count), whole: bins.discrete});
const binCentres = bins => range(bins.count).map(i => binEdge(bins, i + 0.5));

function histogram(values, bins) {
  const counts = new Array(bins.count).fill(0);
  for (const value of values) {
    const bin = Math.floor((value / 2 - bins.first / 2) / bins.width * 2);
    if (bin >= 0 && bin < bins.count) ++counts[bin];
  }
  return counts;
}

// Silverman's rule, in bins.
function bandwidth(counts) {
  const size = total(counts);
  const mean = total(counts.map((count, i) => count * i)) / size;
  const sd = Math.sqrt(total(counts.map((count, i) => count * (i - mean) ** 2)) / size);
  const binAt = share => {
    let seen = 0;
    return counts.findIndex(count => (seen += count) >= share * size);
  };
  return Math.max(0.7, Math.min(sd, (binAt(0.75) - binAt(0.25)) / 1.34) * size ** -0.2 || 0);
}

// With a normal kernel, reflected at the ends so that a density keeps its height at a bound.
function smoothed(counts, width = bandwidth(counts)) {
  const reach = Math.min(Math.ceil(4 * width), counts.length);
  const kernel = range(2 * reach + 1).map(i => Math.exp(-0.5 * ((i - reach) / width) ** 2));
  const scale = total(kernel);
  const at = i => counts[i < 0 ? -1 - i : i < counts.length ? i : 2 * counts.length - 1 - i];
  return counts.map((_, i) => kernel.reduce((sum, w, k) => sum + w * at(i + k - reach), 0) / scale);
}

// For each chain, its share of each bin of ranks, where 1 is even. Ties spread over their ranks.
function rankHistograms(chains, all, bins) {
  const sorted = all.filter(value => !Number.isNaN(value)).sort();
  const spans = new Map();
  sorted.forEach((value, rank) => spans.set(value, [spans.get(value)?.[0] ?? rank, rank + 1]));
  return chains.map(chain => {
    const shares = new Array(bins).fill(0);
    for (const value of chain) {
      if (Number.isNaN(value)) continue;
      const [from, to] = spans.get(value).map(rank => rank * bins / sorted.length);
      for (let bin = Math.floor(from); bin < to; ++bin) {
        const overlap = Math.min(to, bin + 1) - Math.max(from, bin);
        shares[bin] += overlap / (to - from) * bins / chain.length;
      }
    }
    return shares;
  });
}
