// The summary table, whose search, order and page also choose the rows that are plotted.

const summaryColumns = [
  ['mean', 'Mean'], ['sd', 'SD'], ['q5', '5%'], ['median', 'Median'], ['q95', '95%'],
  ['mcse', 'MCSE'], ['essBulk', 'Bulk ESS'], ['essTail', 'Tail ESS'], ['rhat', 'R-hat'],
];
const rowsPerPage = 20;
const mostPrintedRows = 2000;

function columnsFor({isMcmc, isPoint}) {
  return isMcmc ? summaryColumns : isPoint ? [['mean', 'Value']] : summaryColumns.slice(0, 5);
}

async function loadRows({variables}) {
  const figures = new Float64Array(await loadBytes('summary'));
  const rows = [];
  variables.forEach(({names, discrete}, variable) => {
    for (const name of names) {
      const row = {index: rows.length, name, variable, discrete, isScalar: names.length === 1};
      summaryColumns.forEach(([key], i) => row[key] = figures[row.index * summaryColumns.length + i]);
      rows.push(row);
    }
  });
  return rows;
}

function figureText(row, key) {
  if (key === 'rhat') return toUnit(row.rhat, 0.001);
  if (key.startsWith('ess')) return toUnit(row[key], 1);
  return rounded(row[key], Math.min(row.sd, row.q95 - row.q5 || Infinity));
}

// Undefined figures come last in either direction.
function inOrder(rows, key, sign = 1) {
  const collator = new Intl.Collator('en', {numeric: true});
  return [...rows].sort((a, b) => key === 'name' ? sign * collator.compare(a.name, b.name)
      : Number.isNaN(a[key]) - Number.isNaN(b[key]) || sign * (a[key] - b[key]) || 0);
}

class SummaryTable {
  #order = {key: 'index', sign: 1};
  #matching = [];
  #first = 0;

  // `showRows(rows)` is told of each page.
  constructor(rows, columns, chains, pairs, showRows) {
    Object.assign(this, {rows, columns, chains, pairs, showRows});
    const heading = ([key, label]) => html('th', {scope: 'col'},
        html('button', {click: event => this.#sort(key, event.target.parentNode)}, label));
    find('#summary thead').append(html('tr', {}, [['name', 'Name'], ...columns].map(heading),
        !find('#pairs').hidden && html('th', {class: 'screen-only'}, 'Pairs')));
    find('#summary input').addEventListener('input', () => this.refresh());
    addEventListener('beforeprint', () => this.#list(0, mostPrintedRows));
    addEventListener('afterprint', () => this.showPage());
  }

  refresh() {
    const wanted = find('#summary input').value.trim().toLowerCase();
    const found = this.rows.filter(row => row.name.toLowerCase().includes(wanted));
    this.#matching = inOrder(found, this.#order.key, this.#order.sign);
    return this.#turnTo(0);
  }

  showPage() {
    this.#list(this.#first, rowsPerPage);
  }

  #turnTo(first) {
    this.#first = first;
    this.showPage();
    this.#showPager('#chains', first, rowsPerPage);
    return this.showRows(this.#matching.slice(first, first + rowsPerPage));
  }

  // The worst come first, then the best, then the model's order again.
  #sort(key, heading) {
    const firstSign = key === 'rhat' || key === 'mcse' ? -1 : 1;
    if (this.#order.key !== key) this.#order = {key, sign: firstSign};
    else if (this.#order.sign === firstSign) this.#order = {key, sign: -firstSign};
    else this.#order = {key: 'index', sign: 1};
    find('#summary [aria-sort]')?.removeAttribute('aria-sort');
    if (this.#order.key === key) heading.ariaSort = this.#order.sign > 0 ? 'ascending' : 'descending';
    this.refresh();
  }

  #list(first, count) {
    const isPoor = (row, key) =>
      key === 'rhat' ? row.rhat > 1.01 : key.startsWith('ess') && row[key] < 100 * this.chains;
    find('#summary tbody').replaceChildren(...this.#matching.slice(first, first + count).map(row =>
      html('tr', {}, html('th', {scope: 'row'}, row.name),
          this.columns.map(([key]) =>
            html('td', {class: isPoor(row, key) && 'poor'}, figureText(row, key))),
          !find('#pairs').hidden && html('td', {class: 'screen-only'}, this.pairs.checkbox(row)))));
    this.#showPager('#summary', first, count);
  }

  #showPager(section, first, count) {
    const size = this.#matching.length;
    const pager = find(`${section} .pager`);
    if (!pager.firstChild) {
      const button = (label, step) => html('button',
          {class: 'screen-only', click: () => this.#turnTo(this.#first + step)}, label);
      pager.append(button('Previous', -rowsPerPage), button('Next', rowsPerPage), html('output'));
    }
    const [previous, next, place] = pager.children;
    previous.hidden = next.hidden = size <= count;
    previous.disabled = first === 0;
    next.disabled = first + count >= size;
    const shown = size > count ? `${grouped(first + 1)}–${grouped(Math.min(size, first + count))} of ` : '';
    const others = size < this.rows.length ? ` matching, of ${grouped(this.rows.length)}` : '';
    place.textContent = shown + counted(size, 'row') + others;
  }
}
