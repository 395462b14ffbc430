// Scatter plots of each pair of some rows, with the divergent draws on top.

const mostPairedRows = 6;

// Scalars, which are mostly hyperparameters, and then the worst element of each other site.
function firstPairedRows(rows) {
  const byEss = inOrder(rows.filter(row => row.sd > 0), 'essBulk');
  const scalars = byEss.filter(row => row.isScalar);
  const worstOfSites = new Map(byEss.filter(row => !row.isScalar).reverse().map(row => [row.variable, row]));
  const chosen = new Set([...scalars.slice(0, 3), ...inOrder([...worstOfSites.values()], 'essBulk'),
                          ...scalars, ...byEss]);
  return inOrder([...chosen].slice(0, 4), 'index');
}

function pairAxis(row, series, allowsLog) {
  const sorted = sortedFinite(series.all);
  const [low, middle, high] = [0.05, 0.5, 0.95].map(probability => quantile(sorted, probability));
  const ends = extent(series.all, series.divergent);
  const log = allowsLog && ends.low > 0 && !row.discrete && high - middle > 1.5 * (middle - low);
  return padded(ends.low <= ends.high ? {...ends, log, whole: row.discrete} : {low: 0, high: 1});
}

// One path's dots do not darken each other, so the draws are dealt into several.
function scatter(across, down, x, y) {
  const layers = 8;
  const layer = (values, k) => values.filter((_, i) => i % layers === k);
  const classes = across.all.length > 200 ? 'dots faint drawn' : 'dots small drawn';
  return [
    range(layers).map(k => mark(classes, dotsAt(layer(across.all, k), layer(down.all, k), x, y))),
    across.divergent.length > 0 &&
        mark('dots divergent', dotsAt(across.divergent, down.divergent, x, y)),
  ];
}

function pairsPlot(available, rows, series, allowsLog) {
  const axes = rows.map((row, i) => pairAxis(row, series[i], allowsLog));
  const size = rows.length - 1;
  const left = 26 + Math.max(...axes.map(axis => longestLabel(ticksOf(axis, 6))));
  const gap = available < 600 ? 10 : 18;
  const width = Math.floor(Math.min(420, (available - left - 10) / size)) - gap;
  const height = Math.round(Math.min(width, Math.max(170, 0.62 * width)));
  const bottom = 6 + size * (height + gap) - gap;
  const name = (k, room, place) => svg('text', {class: 'name', 'text-anchor': 'middle', ...place},
      shortened(rows[k].name, Math.max(4, Math.floor(room / 7) - (axes[k].log ? 6 : 0))), axes[k].log && ' (log)',
      svg('title', {}, rows[k].name));
  const cells = range(size).map(j => range(j + 1).map(i => {
    const [from, top] = [left + i * (width + gap), 6 + j * (height + gap)];
    const [x, y] = [scaleOf(axes[i], from, from + width), scaleOf(axes[j + 1], top + height, top)];
    return [
      svg('rect', {class: 'grid', fill: 'none', x: from, y: top, width, height}),
      i === 0 && [
        leftAxis(ticksOf(axes[j + 1], Math.min(6, Math.max(5, height / 28))), y, from, 4),
        name(j + 1, height, {transform: `translate(12 ${top + height / 2}) rotate(-90)`}),
      ],
      j === size - 1 && [
        bottomAxis(axes[i], from, from + width, bottom),
        name(i, width, {x: from + width / 2, y: bottom + 34}),
      ],
      svg('g', {class: 'marks'}, scatter(series[i], series[j + 1], x, y)),
    ];
  }));
  return picture(available, bottom + 42, 'Scatter plots of pairs', cells);
}

class Pairs {
  #latest;

  constructor(rows, draws, hasDivergences) {
    this.draws = draws;
    this.rows = rows.filter(row => draws.has(row));
    this.chosen = kept.pairs ? kept.pairs.map(name => this.#named(name)).filter(Boolean) : firstPairedRows(this.rows);
    const [isLog, search] = [find('#log-scale'), find('#pair-search')];
    isLog.checked = kept.logAxes ?? true;
    isLog.addEventListener('change', () => {
      keep({logAxes: isLog.checked});
      this.show();
    });
    for (const event of ['focus', 'input']) search.addEventListener(event, () => this.#offer(search.value));
    search.addEventListener('change', () => this.#add(search));
    if (hasDivergences) {
      find('#pairs .legend').append(...legend([['Draw', 'dots drawn'], ['Divergence', 'dots divergent']]));
    }
  }

  checkbox(row) {
    const box = html('input', {type: 'checkbox', 'aria-label': `Plot ${row.name} in pairs`,
                               change: () => this.#toggle(row)});
    return this.#update(Object.assign(box, {row}));
  }

  #named(name) {
    return this.rows.find(row => row.name === name);
  }

  #offer(typed) {
    const wanted = typed.trim().toLowerCase();
    const found = this.rows.filter(row => row.name.toLowerCase().includes(wanted) && !this.chosen.includes(row));
    find('#pair-choices').replaceChildren(...found.slice(0, 100).map(row => html('option', {value: row.name})));
  }

  #add(search) {
    const row = this.#named(search.value.trim());
    if (!row) return find('#pair-message').replaceChildren(search.value && `No row with draws is named ${search.value}.`);
    search.value = '';
    if (!this.chosen.includes(row)) this.#toggle(row);
  }

  #isFull() {
    return this.chosen.length === mostPairedRows;
  }

  #update(box) {
    box.checked = this.chosen.includes(box.row);
    box.disabled = !this.draws.has(box.row) || (this.#isFull() && !box.checked);
    box.title = box.disabled && this.#isFull() ? 'Pairs have six rows already. Untick one first.' : '';
    return box;
  }

  #toggle(row) {
    if (this.chosen.includes(row)) this.chosen = this.chosen.filter(other => other !== row);
    else if (!this.#isFull()) this.chosen = [...this.chosen, row];
    keep({pairs: this.chosen.map(each => each.name)});
    for (const box of document.querySelectorAll('#summary td input')) this.#update(box);
    this.show();
  }

  async show() {
    const rows = this.chosen;
    find('#pair-message').textContent = this.#isFull() ? 'Six rows are the most. Remove one to add another.' : '';
    find('#pair-search').disabled = this.#isFull();
    find('#pair-names').replaceChildren(...rows.map(row => html('button',
        {title: `Remove ${row.name}`, click: () => this.#toggle(row)}, `${shortened(row.name, 30)} ×`)));
    const request = this.#latest = Promise.all(rows.map(row => this.draws.of(row)));
    const series = await request;
    if (request !== this.#latest) return;
    find('#pair-plots').replaceChildren(rows.length < 2
        ? html('p', {class: 'note'}, 'Pairs need two rows.')
        : lazyBox(200, width => pairsPlot(width, rows, series, find('#log-scale').checked)));
  }
}
