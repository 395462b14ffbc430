// Tables of the equations and their work, by primitive, result type, source line and site.

function groupsBy(equations, nameOf) {
  const groups = new Map();
  for (const line of equations) {
    const name = nameOf(line);
    if (!groups.has(name)) groups.set(name, {name, lines: [], equations: 0, flops: 0});
    const group = groups.get(name);
    group.lines.push(line);
    group.equations += 1;
    group.flops += line.flops;
  }
  return [...groups.values()];
}

function histogram(heading, groups, totals, search) {
  const columns = {equations: 'Equations', flops: 'Flops'};
  const box = html('div');
  const row = group => html('tr', {},
      html('th', {}, html('button', {click: () => search.pick(shortened(group.name, 60), group.lines)}, group.name)),
      Object.keys(columns).map(key =>
          html('td', {style: `--share: ${100 * group[key] / (totals[key] || 1)}%`}, amount(group[key]))));
  function sortBy(order) {
    const head = html('tr', {}, html('th', {}, heading), Object.entries(columns).map(([key, name]) =>
        html('th', {'aria-sort': key === order && 'descending'}, html('button', {click: () => sortBy(key)}, name))));
    const body = html('tbody');
    box.replaceChildren(html('table', {}, html('thead', {}, head), body),
        inBatches(body, groups.sort((a, b) => b[order] - a[order]), 10, row));
  }
  sortBy('equations');
  return box;
}

function showHistograms(equations, totals, search) {
  // Files are told apart by their folders only where their names are the same.
  const files = [...new Set(equations.map(line => line.stack[0]?.file).filter(Boolean))];
  const namesDiffer = new Set(files.map(baseName)).size === files.length;
  const names = {
    'Primitive': line => line.op,
    'Primitive and type': line => `${line.op} :: ${line.type}`,
    'Source line': ({source, stack: [frame]}) =>
        !frame ? '(unknown)' : namesDiffer ? source : `${frame.file}:${frame.line}`,
    'Site': line => line.site || '(no site)',
  };
  find('#histograms').hidden = equations.length === 0;
  find('#tables').append(...Object.entries(names).map(
      ([heading, nameOf]) => histogram(heading, groupsBy(equations, nameOf), totals, search)));
}
