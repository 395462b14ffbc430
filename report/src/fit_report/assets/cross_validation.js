// The figures of loo_check.h, and a comparison of models.

const looHeight = 190;
const elpdKinds = ['Leave-one-out', 'WAIC', 'K-fold'];
const twoPlaces = value => toUnit(value, 0.01);
const cautions = sentences => sentences.map(sentence => html('p', {class: 'callout'}, sentence));

function paretoPlot(width, site, goodK) {
  const {positions, pareto_k} = site;
  const axes = {x: padded({...extent(positions), whole: true}), y: padded(extent(pareto_k, [0, 1]))};
  const dots = (classes, isChosen, x, y) => mark(classes,
      dotsAt(positions.filter((_, i) => isChosen(pareto_k[i])), pareto_k.filter(isChosen), x, y));
  return plot(width, looHeight, {...axes, label: `Pareto k of ${site.name}`}, (x, y) => [
    mark('line dashed observed', `M${x(axes.x.low)} ${y(goodK)}H${x(axes.x.high)}`),
    dots('dots small drawn', k => k <= goodK, x, y),
    dots('dots divergent', k => k > goodK, x, y),
  ]);
}

// Uniform levels stay within three standard errors at all of these points about 95 times in 100.
function calibrationPlot(width, site) {
  const shares = [0, ...site.calibration, 1];
  const levels = shares.map((_, i) => i / (shares.length - 1));
  const excess = shares.map((share, i) => share - levels[i]);
  const band = levels.map(level => 3 * Math.sqrt(level * (1 - level) / site.size));
  const below = band.map(half => -half);
  const axes = {x: {low: 0, high: 1}, y: padded(extent(excess, band, below))};
  return plot(width, looHeight, {...axes, label: `Calibration of ${site.name}`}, (x, y) => [
    mark('area faint drawn', lineThrough([...levels, ...[...levels].reverse()], [...band, ...below], x, y)),
    mark('line thick observed', lineThrough(levels, excess, x, y)),
  ]);
}

function showLoo({estimate, thinned_to, sites}, section) {
  const {kind, elpd, se, p, observations, good_k, warnings} = estimate;
  fill(section, {}, [
    html('p', {}, `${elpdKinds[kind]} elpd ${twoPlaces(elpd)} ± ${twoPlaces(se)}, p ${twoPlaces(p)}, from `,
        counted(observations, 'observation'), thinned_to > 0 && ` and ${grouped(thinned_to)} of the draws`, '.'),
    cautions(warnings),
    sites.filter(site => site.positions.length > 0).map(site => html('div', {class: 'element'},
        html('h3', {}, site.name, html('span', {class: 'note'},
            `k is above ${twoPlaces(good_k)} for ${grouped(site.doubtful)} of ${grouped(site.size)}`)),
        html('div', {class: 'panels'},
            panel('Pareto k, by position. Above the line, a term is in doubt.', looHeight,
                width => paretoPlot(width, site, good_k)),
            site.calibration.length > 0 && panel('Share of data below each predicted quantile, less the quantile. It should stay in the band.',
                looHeight, width => calibrationPlot(width, site))))),
  ]);
}

function showComparison(models) {
  find('#comparison').hidden = models.length === 0;
  if (models.length === 0) return;
  const cells = ({estimate, elpd_diff, dse, weight}) => [elpd_diff, dse, weight, estimate.elpd, estimate.se, estimate.p];
  const intervals = models.map(({name, elpd_diff, dse}) =>
    ({name, q5: elpd_diff - 2 * dse, median: elpd_diff, q95: elpd_diff + 2 * dse}));
  fill(find('#comparison'), {}, [
    html('div', {class: 'scrolls'}, html('table', {},
        html('thead', {}, html('tr', {}, ['Model', 'Difference', 'Its error', 'Weight', 'elpd', 'SE', 'p']
            .map(label => html('th', {scope: 'col'}, label)))),
        html('tbody', {}, models.map(model => html('tr', {}, html('th', {scope: 'row'}, model.name),
            cells(model).map(value => html('td', {}, twoPlaces(value)))))))),
    panel('Difference in elpd from the best model, ± twice its error', forestHeight(models.length),
        width => forestPlot(width, intervals)),
    cautions(models.flatMap(({name, estimate}) => estimate.warnings.map(warning => `${name}: ${warning}`))),
  ]);
}
