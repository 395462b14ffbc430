// The intervals of one site's elements, or of all single numbers, one above another.

const forestPitch = 18;
const mostLabelledRows = 90;
const mostForestRows = 1000;

// Many rows share a fixed height, and then only some have their names.
const forestHeight = count => 30 + (count > mostLabelledRows ? 520 : count * forestPitch);

function forestPlot(width, rows) {
  const height = forestHeight(rows.length);
  const [top, bottom] = [4, height - 26];
  const pitch = (bottom - top) / rows.length;
  const letters = Math.floor(Math.min(0.4 * width, 240) / letterWidth);
  const names = rows.map(row => shortened(row.name, letters));
  const left = 12 + letterWidth * Math.max(...names.map(name => [...name].length));
  const ends = extent(rows.flatMap(row => [row.q5, row.median, row.q95]));
  const axis = padded(ends.low <= ends.high ? ends : {low: 0, high: 1});
  const [x, y] = [scaleOf(axis, left, width - 10), i => Math.round(10 * (top + pitch * (i + 0.5))) / 10];
  const every = Math.ceil(14 / pitch);
  const interval = (row, i) => Number.isFinite(row.q5) && Number.isFinite(row.q95) ? `M${x(row.q5)} ${y(i)}H${x(row.q95)}` : '';
  return picture(width, height, 'Intervals', names.map((name, i) => i % every === Math.floor(every / 2) &&
          svg('text', {x: left - 8, y: y(i) + 4, 'text-anchor': 'end'}, name, svg('title', {}, rows[i].name))),
      axis.low < 0 && axis.high > 0 && mark('line dashed observed', `M${x(0)} ${top}V${bottom}`),
      svg('g', {class: 'marks'},
          mark(pitch < 4 ? 'line thin drawn' : 'line thick drawn', rows.map(interval).join('')),
          mark(pitch < 8 ? 'dots small observed' : 'dots observed', dotsAt(rows.map(row => row.median), range(rows.length), x, y))),
      bottomAxis(axis, left, width - 10, bottom));
}

function showForest(variables, allRows) {
  const varying = allRows.filter(row => row.sd > 0 && Number.isFinite(row.median));
  const groups = new Map();
  for (const row of varying) {
    const key = row.isScalar ? -1 : row.variable;
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(row);
  }
  find('#forest').hidden = varying.length < 2;
  if (varying.length < 2) return;
  const [choice, isSorted] = [find('#forest select'), find('#forest input')];
  choice.append(...[...groups.keys()].sort((a, b) => (a < 0) - (b < 0)).map(key =>
    html('option', {value: key}, key < 0 ? 'Single numbers' : shortened(variables[key].name, 30))));
  const show = () => {
    const group = groups.get(Number(choice.value));
    const every = Math.ceil(group.length / mostForestRows);
    const rows = (isSorted.checked ? inOrder(group, 'median') : group).filter((_, i) => i % every === 0);
    find('#forest figure').replaceChildren(lazyBox(forestHeight(rows.length), width => forestPlot(width, rows)),
        every > 1 ? html('figcaption', {}, `One in ${grouped(every)} of ${counted(group.length, 'element')}.`) : '');
  };
  for (const control of [choice, isSorted]) control.addEventListener('change', show);
  show();
}
