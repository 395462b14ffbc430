// The posterior predictive check of each observed site, from the figures of predictive_check.h.

const checkHeight = 210;
const mostOverlaid = 50;

const binsOf = site => ({
  first: site.first_edge, width: site.bin_width, count: site.observed.counts.length,
  discrete: site.discrete,
});

function overlayPlot(width, site) {
  const centres = binCentres(binsOf(site));
  const kernel = bandwidth(site.observed.counts);
  const every = Math.ceil(site.replicates.length / mostOverlaid);
  const [observed, ...others] = [site.observed, ...site.replicates.filter((_, i) => i % every === 0)]
      .map(data => smoothed(data.counts, kernel));
  const axes = {x: binAxis(binsOf(site)), y: heightAxis([observed, ...others])};
  return plot(width, checkHeight, {...axes, label: `Densities of ${site.name}`}, (x, y) => [
    others.map(ys => mark('line faint drawn', lineThrough(centres, ys, x, y))),
    mark('line thick observed', lineThrough(centres, observed, x, y)),
  ]);
}

// `quantiles` has the 5%, 25%, 50%, 75% and 95% of each position.
function intervalPlot(width, label, {axis, positions, bar, quantiles, observed, isCount}) {
  const at = k => quantiles.map(five => five[k]);
  const ends = extent(at(0), at(4), observed);
  const yAxis = isCount ? heightAxis([[ends.high]], false) : padded(ends);
  return plot(width, checkHeight, {x: axis, y: yAxis, label}, (x, y) => [
    mark('area faint drawn', barsAt(positions, bar, at(4), x, y, at(0))),
    mark('area half drawn', barsAt(positions, bar, at(3), x, y, at(1))),
    mark(`dots observed ${positions.length > 40 ? 'small' : ''}`, dotsAt(positions, observed, x, y)),
  ]);
}

function countsPlot(width, site) {
  const positions = binCentres(binsOf(site));
  const quantiles = positions.map((_, bin) => {
    const sorted = sortedFinite(site.replicates.map(data => data.counts[bin]));
    return [0.05, 0.25, 0.5, 0.75, 0.95].map(probability => quantile(sorted, probability));
  });
  return intervalPlot(width, `Counts of ${site.name}`, {
    axis: binAxis(binsOf(site)), positions, quantiles, observed: site.observed.counts,
    bar: site.bin_width * Math.min(0.8, positions.length / 10), isCount: true,
  });
}

function valuesPlot(width, site) {
  const positions = site.values.map(value => value.index + site.grouped);
  const pitch = (positions.at(-1) - positions[0] + 1) / positions.length;
  return intervalPlot(width, `Values of ${site.name}`, {
    axis: {low: positions[0] - 0.7 * pitch, high: positions.at(-1) + 0.7 * pitch, whole: true}, positions,
    bar: pitch * (positions.length > 40 ? 0.9 : 0.35),
    quantiles: site.values.map(value => value.quantiles),
    observed: site.values.map(value => value.observed),
  });
}

// Nothing for a statistic that no replicate changes, such as a minimum count of 0.
function statisticPanel(site, name, k) {
  const observed = site.observed.statistics[k];
  const values = site.replicates.map(data => data.statistics[k]).filter(Number.isFinite);
  if (!Number.isFinite(observed) || values.every(value => value === observed)) return null;
  const above = total(values.map(value => value === observed ? 0.5 : Number(value > observed)));
  const share = above / values.length;
  const caption = [`${name}, `, html('span', {class: Math.abs(share - 0.5) > 0.475 && 'poor'},
      `p = ${share.toFixed(2)}`)];
  return panel(caption, 110, width => {
    const bins = binsFor(values, 20, site.discrete && values.every(Number.isInteger));
    const counts = histogram(values, bins);
    const {low, high, whole} = binAxis(bins);
    const axes = {x: padded({...extent([low, high, observed]), whole}), y: heightAxis([counts])};
    return plot(width, 110, {...axes, label: `${name} of ${site.name}`}, (x, y) => [
      mark('area half drawn', barsAt(binCentres(bins), bins.width, counts, x, y)),
      mark('line thick observed', `M${x(observed)} ${y(0)}V${y(axes.y.high)}`),
    ]);
  });
}

function siteCheck(site) {
  const outside = site.size - total(site.observed.counts);
  const heading = html('h3', {}, site.name, html('span', {class: 'note'}, counted(site.size, 'value'),
      site.left_out > 0 && `, without ${grouped(site.left_out)} masked or missing`,
      site.censored > 0 && `, with draws from the fit for ${grouped(site.censored)} censored`,
      site.size > 0 && ` · ${counted(site.replicates.length, 'replicate')}`));
  if (site.size === 0) return heading;
  const beyond = outside > 0 ? ` (${grouped(outside)} observed beyond the axis)` : '';
  const caption = site.grouped ? 'Share of 1s, in groups of rising predicted chance'
      : site.values.length < site.size ? `${site.values.length} evenly spaced values, by position`
      : 'Each value, by position';
  const statistics =
      site.size === 1 ? ['Value'] : site.grouped ? ['Mean'] : ['Mean', 'SD', 'Minimum', 'Maximum'];
  return html('div', {class: 'element'}, heading,
      site.size > 1 && html('div', {class: 'panels'},
          site.discrete ? panel(`Counts by value${beyond}`, checkHeight, width => countsPlot(width, site))
                        : panel(`Density${beyond}`, checkHeight, width => overlayPlot(width, site)),
          panel(caption, checkHeight, width => valuesPlot(width, site))),
      html('div', {class: 'panels four'}, statistics.map((name, k) => statisticPanel(site, name, k))));
}

function showCheck({sites, observed_sites, omissions}, section) {
  const considered = sites.length + omissions.length;
  fill(section, {}, [
    html('div', {class: 'controls legend'}, legend([
      ['Observed', 'line thick observed'], ['Replicated', 'line drawn'],
      ['Central 50% of replicates', 'area half drawn'], ['Central 90%', 'area faint drawn'],
    ])),
    considered < observed_sites && html('p', {class: 'note'},
        `These are the first ${considered} of ${counted(observed_sites, 'observed site')}.`),
    omissions.map(sentence => html('p', {class: 'note'}, sentence)),
    sites.map(siteCheck),
  ]);
}
