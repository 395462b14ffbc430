// Reads the series that plotted_draws.h describes.

function decodeSeries(buffer, index, length) {
  const start = index * (32 + 2 * length);
  const [centre, spread, least, most] = new Float64Array(buffer.slice(start, start + 32));
  const [low, high] = [least, most].map(x => Math.asinh((x / 2 - centre / 2) / spread * 2));
  const highest = 65532;
  return Float64Array.from(new Uint16Array(buffer, start + 32, length), code => {
    if (code >= highest) return [most, -Infinity, Infinity, NaN][code - highest];
    const value = 2 * (centre / 2 + spread / 2 * Math.sinh(low + (high - low) * code / highest));
    return code === 0 ? least : Math.min(most, Math.max(least, value));
  });
}

class Draws {
  #blocks = new Map();

  constructor({plan, series_per_block, chains, draws_per_chain}) {
    this.perBlock = series_per_block;
    this.length = plan.draws.length;
    this.perChain = plan.per_chain;
    this.chains = chains.length;
    this.slots = new Map(plan.elements.map((row, slot) => [row, slot]));
    this.positions = plan.draws.slice(0, plan.per_chain);
    this.divergentPositions =
        plan.draws.slice(this.chains * plan.per_chain).map(draw => draw % draws_per_chain);
  }

  has(row) {
    return this.slots.has(row.index);
  }

  async of(row) {
    const slot = this.slots.get(row.index);
    const block = Math.floor(slot / this.perBlock);
    if (!this.#blocks.has(block)) this.#blocks.set(block, loadBytes(`draws-${block}`));
    let values = decodeSeries(await this.#blocks.get(block), slot % this.perBlock, this.length);
    if (row.discrete) values = values.map(Math.round);
    const all = values.subarray(0, this.chains * this.perChain);
    const chains = range(this.chains).map(i => all.subarray(i * this.perChain, (i + 1) * this.perChain));
    return {all, chains, divergent: values.subarray(all.length)};
  }
}
