// The trace, density and rank plots of each row.

const chainPlotHeight = 130;

function tracePlot(width, row, series, draws) {
  const {positions, divergentPositions} = draws;
  const last = extent(positions, divergentPositions).high;
  const yAxis = padded({...extent(series.all), whole: row.discrete}, 0.07);
  const axes = {x: padded({low: 0, high: last, whole: true}, 0.005), y: yAxis};
  return plot(width, chainPlotHeight, {...axes, label: `Trace of ${row.name}`}, (x, y) => [
    series.chains.map((chain, i) => [
      mark('line thin', lineThrough(positions, chain, x, y), seriesColour(i)),
      (chain.length < 30 || !chain.every(Number.isFinite)) &&
          mark('dots small', dotsAt(positions, chain, x, y), seriesColour(i)),
    ]),
    divergentPositions.length > 0 &&
        mark('tick divergent', divergentPositions.map(at => `M${x(at)} ${y(yAxis.low)}v-6`).join('')),
  ]);
}

function densityPlot(width, row, series) {
  const bins = binsFor(series.all, 160, row.discrete);
  const centres = binCentres(bins);
  const heights = series.chains.map(chain => histogram(chain, bins))
      .map(counts => bins.discrete ? counts : smoothed(counts));
  const bar = 0.8 * bins.width / heights.length;
  const axes = {x: padded(binAxis(bins)), y: heightAxis(heights), label: `Density of ${row.name}`};
  if (!row.discrete) axes.x.whole = false;
  return plot(width, chainPlotHeight, axes, (x, y) => heights.map((ys, i) => {
    if (!bins.discrete) return mark('line', lineThrough(centres, ys, x, y), seriesColour(i));
    const shifted = centres.map(centre => centre + (i + 0.5 - heights.length / 2) * bar);
    return mark('area', barsAt(shifted, bar, ys, x, y), seriesColour(i));
  }));
}

// Each chain has a row of its own while there is room.
function rankPlot(width, row, series) {
  const count = Math.min(20, Math.ceil(series.chains[0].length / 5));
  const bins = {first: 0, width: 100 / count, count};
  const centres = binCentres(bins);
  const shares = rankHistograms(series.chains, series.all, count);
  const pitch = 1.1 * extent([1], ...shares).high;
  const rows = shares.length <= 8 ? shares.length : 1;
  const axes = {x: binAxis(bins), y: {low: 0, high: rows * pitch, bare: true}};
  return plot(width, chainPlotHeight, {...axes, label: `Ranks of ${row.name}`}, (x, y) =>
    shares.map((heights, i) => {
      const inRow = height => y(height + (rows - 1 - i % rows) * pitch);
      return [
        rows === shares.length
            ? mark('area', barsAt(centres, 0.88 * bins.width, heights, x, inRow), seriesColour(i))
            : mark('line thin', lineThrough(centres, heights, x, inRow), seriesColour(i)),
        i < rows && mark('line dashed observed', `M${x(0)} ${inRow(1)}H${x(100)}`),
      ];
    }));
}

async function elementPlots(row, draws, {isMcmc, hasRanks}) {
  const series = draws.has(row) && await draws.of(row);
  const undrawn = series && series.all.length - series.all.filter(Number.isFinite).length;
  const heading = html('h3', {}, row.name, html('span', {class: 'note'},
      isMcmc && `R-hat ${figureText(row, 'rhat')} · bulk ESS ${figureText(row, 'essBulk')}`,
      undrawn > 0 && ` · NaN or infinite in ${grouped(undrawn)} of ${counted(series.all.length, 'draw')}`,
      !series && ' · its draws are not in this file'));
  return html('div', {class: 'element'}, heading, series && undrawn < series.all.length &&
      html('div', {class: hasRanks ? 'panels three' : isMcmc && 'panels'},
          isMcmc && panel('Trace, by draw', chainPlotHeight, width => tracePlot(width, row, series, draws)),
          panel('Density', chainPlotHeight, width => densityPlot(width, row, series)),
          hasRanks && panel('Rank, %', chainPlotHeight, width => rankPlot(width, row, series))));
}

function thinningNote({plan, chains, draws_per_chain}, rows) {
  const marked = plan.draws.length - plan.per_chain * chains.length;
  return [
    plan.stride > 1 && `To bound this file's size, the plots show 1 draw in ${grouped(plan.stride)}: ` +
        `${grouped(plan.per_chain)} of each chain's ${grouped(draws_per_chain)}.`,
    plan.stride > 1 && marked === plan.divergent && marked > 0 && 'Every divergence is marked.',
    marked < plan.divergent &&
        `${grouped(marked)} of the ${grouped(plan.divergent)} divergences are marked, evenly spaced.`,
    plan.elements.length < rows.length &&
        `Only ${grouped(plan.elements.length)} of the ${grouped(rows.length)} rows have plots: ` +
        'from each site in turn, those of lowest bulk ESS.',
  ].filter(Boolean).join(' ');
}

// Returns the function that shows some rows.
function startChains(contents, rows, draws, traits) {
  find('#thinning').textContent = thinningNote(contents, rows);
  const entries = contents.chains.slice(0, traits.isMcmc ? 8 : 0)
      .map(({id}, i) => [`Chain ${id + 1}`, 'line thick', seriesColour(i)]);
  if (contents.plan.divergent > 0) entries.push(['Divergence', 'tick divergent']);
  find('#chains .legend').append(...legend(entries),
      contents.chains.length > 8 ? 'The colours repeat for further chains.' : '');
  let latest;
  return async shown => {
    const request = latest = Promise.all(shown.map(row => elementPlots(row, draws, traits)));
    const plots = await request;
    if (request === latest) find('#chain-plots').replaceChildren(...plots);
  };
}
