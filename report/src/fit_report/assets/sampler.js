// The energy plot, and what each chain's sampler recorded.

function energyPlot(width, height, levels, changes) {
  const bins = binsFor([...levels, ...changes], 160);
  const centres = binCentres(bins);
  const heights = [levels, changes].map(values => smoothed(histogram(values, bins)));
  return plot(width, height, {x: binAxis(bins), y: heightAxis(heights), label: 'Energy'}, (x, y) =>
    heights.map((ys, i) => {
      const d = lineThrough(centres, ys, x, y);
      return [mark('area faint', `${d}V${y(0)}H${x(centres[0])}z`, seriesColour(i)),
              mark('line', d, seriesColour(i))];
    }));
}

// A statistic that is not listed is shown under its own name, and one without a heading not at all.
const meanColumns = new Map([
  ['step_size', ['Step size']], ['acceptance_rate', ['Mean accept', 0.01]], ['n_steps', ['Mean steps', 0.1]],
  ['lp', []], ['tree_depth', []], ['diverging', []], ['energy', []],
]);

function chainTable(chains) {
  const columns = [
    ...chains[0].means.flatMap(([name], i) => {
      const [heading, unit] = meanColumns.get(name) ?? [`Mean ${name}`];
      return heading ? [[heading, ({means}) => unit ? toUnit(means[i][1], unit) : rounded(means[i][1])]] : [];
    }),
    ['Divergent', chain => grouped(chain.divergences), chain => chain.divergences > 0],
    ['At depth limit', chain => grouped(chain.depth_limited), chain => chain.depth_limited > 0],
    ['E\u2011BFMI', chain => toUnit(chain.bfmi, 0.01), chain => (chain.bfmi ?? 1) < 0.3],
    ['Seconds', chain => toUnit(chain.warmup_seconds + chain.sampling_seconds, 0.001)],
  ];
  return html('div', {class: 'scrolls'}, html('table', {},
      html('thead', {}, html('tr', {}, html('th', {}, 'Chain'), columns.map(([name]) => html('th', {}, name)))),
      html('tbody', {}, chains.map(chain => html('tr', {}, html('th', {scope: 'row'}, chain.id + 1),
          columns.map(([, text, isPoor]) => html('td', {class: isPoor?.(chain) && 'poor'}, text(chain))))))));
}

async function showSampler({chains}) {
  const section = find('#sampler');
  section.hidden = !chains[0].means.some(([name]) => name === 'energy');
  if (section.hidden) return;
  const bytes = await loadBytes('energy');
  const [levels, changes] = [0, 1].map(i => decodeSeries(bytes, i, (bytes.byteLength / 2 - 32) / 2));
  const caption = html('span', {class: 'legend'}, legend([
    ['Energy, centred', 'area half', seriesColour(0)], ['Its change', 'area half', seriesColour(1)],
  ]));
  const {low, high} = extent(levels);
  section.append(html('div', {class: 'panels wide-table'},
      low < high ? panel(caption, 190, width => energyPlot(width, 190, levels, changes))
                 : html('p', {class: 'note'}, 'There are no varying energies to plot.'),
      chainTable(chains)));
}
