// Axes and marks. An axis is {low, high}, and may be `log`, `whole` (integers) or `bare` (no ticks).

function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
}

function padded(axis, share = 0.04) {
  const {low, high} = axis;
  if (axis.log) return {...axis, low: low / (high / low) ** share, high: high * (high / low) ** share};
  const room = high * share - low * share || Math.abs(low) / 10 || 1;
  const limit = Number.MAX_VALUE;
  return {...axis, low: Math.max(low - room, -limit), high: Math.min(high + room, limit)};
}

function scaleOf(axis, from, to) {
  const flat = axis.log ? Math.log : value => value / 2;
  const [low, span] = [flat(axis.low), flat(axis.high) - flat(axis.low)];
  return value => Math.round(10 * (from + (flat(value) - low) / span * (to - from))) / 10;
}

// At most about `most` round values, as [value, label].
function ticksOf(axis, most) {
  if (axis.bare) return [];
  const {low, high} = axis;
  if (axis.log && high / low > 10) {
    const [first, last] = [Math.floor(Math.log10(low)), Math.floor(Math.log10(high))];
    const every = Math.ceil(Math.log10(high / low) / most);
    return range(last - first + 1).map(i => first + i).filter(power => power % every === 0)
        .flatMap(power => (high / low < 100 ? [1, 3] : [1]).map(digit => digit * 10 ** power))
        .filter(value => value >= low && value <= high).map(value => [value, toUnit(value, value)]);
  }
  // oxlint-disable-next-line no-loss-of-precision -- 1e-300 is a normal double
  const least = Math.max(high / most - low / most, axis.whole ? 1 : 1e-300);
  const step = [1, 2, 5, 10].map(m => m * 10 ** Math.floor(Math.log10(least))).find(s => s >= least);
  const first = Math.ceil(low / step);
  return range(Math.floor(high / step) - first + 1)
      .map(i => (first + i) * step).map(value => [value, toUnit(value, step)]);
}

const letterWidth = 6.5;
const longestLabel = ticks => Math.max(0, ...ticks.map(([, label]) => label.length)) * letterWidth;

// Ticks on the left edge of a box, with the lines that `reach` to the right of it.
function leftAxis(ticks, y, edge, reach) {
  return ticks.map(([value, label]) => [
    svg('path', {class: 'grid', d: `M${edge} ${y(value)}h${reach}`}),
    svg('text', {x: edge - 5, y: y(value) + 4, 'text-anchor': 'end'}, label),
  ]);
}

// As many ticks as have room. A scale needs two, so if rounder ones would be fewer, the outer two of a finer set stay.
function spacedTicks(axis, room) {
  const fits = ticks => ticks.length * (longestLabel(ticks) + 8) <= room + 8;
  let most = Math.max(3, room / 55);
  let ticks = ticksOf(axis, most);
  while (!fits(ticks) && most > 1.5) ticks = ticksOf(axis, most /= 1.5);
  for (let finer = most; ticks.length < 2 && finer < 20; finer *= 1.5) {
    const found = ticksOf(axis, finer);
    if (found.length > 1) return [found, [found[0], found.at(-1)]].find(fits) ?? ticks;
  }
  return ticks;
}

function bottomAxis(axis, from, to, edge) {
  const ticks = spacedTicks(axis, to - from);
  const x = scaleOf(axis, from, to);
  const marks = ticks.map(([value]) => `M${x(value)} ${edge}v4`).join('');
  return [
    svg('path', {class: 'axis', d: `M${from} ${edge}H${to}${marks}`}),
    ticks.map(([value, label]) => {
      const half = label.length * letterWidth / 2;
      const centre = Math.max(Math.min(x(value), to + 3 - half), from - 3 + half);
      return svg('text', {x: centre, y: edge + 16, 'text-anchor': 'middle'}, label);
    }),
  ];
}

function picture(width, height, label, ...children) {
  const viewBox = `0 0 ${width} ${height}`;
  return svg('svg', {width, height, viewBox, role: 'img', 'aria-label': label}, children);
}

// `marks(x, y)` draws with the two scales.
function plot(width, height, {x, y, label}, marks) {
  const [top, bottom, right] = [6, height - 21, width - 10];
  const ticks = ticksOf(y, Math.max(4, (bottom - top) / 32));
  const left = y.bare ? 10 : Math.max(38, longestLabel(ticks) + 7);
  const yScale = scaleOf(y, bottom, top);
  return picture(width, height, label,
      leftAxis(ticks, yScale, left, right - left),
      svg('g', {class: 'marks'}, marks(scaleOf(x, left, right), yScale)),
      bottomAxis(x, left, right, bottom));
}

// An axis from 0 for the heights in some lists.
const heightAxis = (lists, bare = true) =>
  ({low: 0, high: 1.05 * extent(...lists).high || 1, bare, whole: !bare});

const mark = (classes, d, colour) => svg('path', {class: classes, d, style: colour && `color: ${colour}`});
const seriesColour = index => `var(--series-${index % 8})`;

// Points that are not finite leave a gap.
function lineThrough(xs, ys, x, y) {
  let [d, move] = ['', 'M'];
  for (let i = 0; i < xs.length; ++i) {
    const isFinite = Number.isFinite(ys[i]);
    if (isFinite) d += `${move}${x(xs[i])} ${y(ys[i])}`;
    move = isFinite ? 'L' : 'M';
  }
  return d;
}

function dotsAt(xs, ys, x, y) {
  let d = '';
  for (let i = 0; i < xs.length; ++i) {
    const [across, down] = [x(xs[i]), y(ys[i])];
    if (Number.isFinite(xs[i] + ys[i] + across + down)) d += `M${across} ${down}h0`;
  }
  return d;
}

// Boxes of one width around `centres`, from `lows` (or from 0) to `highs`.
function barsAt(centres, width, highs, x, y, lows = []) {
  return centres.map((centre, i) => {
    const [left, right, base] = [x(centre - width / 2), x(centre + width / 2), y(lows[i] ?? 0)];
    return Number.isFinite(highs[i]) ? `M${left} ${base}V${y(highs[i])}H${right}V${base}z` : '';
  }).join('');
}

function panel(caption, height, draw) {
  return html('figure', {}, html('figcaption', {}, caption), lazyBox(height, draw));
}

// Entries are [label, the classes of its mark, colour].
function legend(entries) {
  const shapes = {line: 'M0 5h18', dots: 'M9 5h0', tick: 'M9 1v8', area: 'M0 0h18v10H0z'};
  return entries.map(([label, classes, colour]) => html('span', {},
      svg('svg', {width: 18, height: 10}, mark(classes, shapes[classes.split(' ')[0]], colour)), label));
}
