// Fills in the sections of report.html.

const stopNotes = {
  target_ess: 'stopped at its target ESS', deadline: 'stopped at its deadline', interrupted: 'interrupted',
};

// What the fit's method gives a meaning to. The ranks of a single chain are flat whatever it does.
function traitsOf({approximation, chains, draws_per_chain}) {
  return {
    isMcmc: !approximation, hasRanks: !approximation && chains.length > 1,
    isPoint: Boolean(approximation) && chains.length * draws_per_chain === 1,
  };
}

function dropWhatDoesNotApply({isMcmc, hasRanks}) {
  const drop = selector => document.querySelectorAll(selector).forEach(node => node.remove());
  if (!hasRanks) drop('.several-chains');
  if (isMcmc) return;
  drop('.mcmc');
  find('#chains h2').textContent = 'Densities';
  find('#chain-plots').classList.add('panels', 'four');
}

function showHeader({chains, draws_per_chain, settings, stop_reason, version}, rows, {isMcmc, isPoint}) {
  find('h1').textContent = document.title;
  find('#run').textContent = [
    isMcmc ? `${counted(chains.length, 'chain')} of ${counted(draws_per_chain, 'draw')}`
           : !isPoint && counted(chains.length * draws_per_chain, 'draw'),
    counted(rows.length, 'element'), stopNotes[stop_reason],
  ].filter(Boolean).join(' · ');
  find('footer').textContent = `Made with Tracery ${version}.${settings && ` Settings: ${settings}.`}`;
}

function showWarnings({warnings, worst}) {
  fill(find('#warnings'), {}, [
    warnings.length === 0 && html('p', {class: 'callout calm'}, 'None.'),
    warnings.map(warning => {
      const [finding, ...advice] =
          warning.replace(/^Warning: (.)/, (_, first) => first.toUpperCase()).split('\n');
      return html('p', {class: warning.startsWith('Note: ') ? 'callout calm' : 'callout'},
          html('strong', {}, finding),
          advice.map(line => `\n${line}`));
    }),
    html('p', {class: 'note'}, worst),
  ]);
}

function showFromModel(id, contents, show) {
  const [section, {failure}] = [find(`#${id}`), contents[id]];
  if (failure === undefined) return show(contents[id], section);
  section.querySelector('.note')?.remove();
  section.append(html('p', {class: 'callout calm'}, `Not shown: ${failure}`));
}

async function main() {
  const contents = await loadJson('contents');
  const rows = await loadRows(contents);
  const draws = new Draws(contents);
  const traits = traitsOf(contents);
  dropWhatDoesNotApply(traits);
  showHeader(contents, rows, traits);
  find('#notes').hidden = contents.notes.length === 0;
  find('#notes').append(...contents.notes.map(note => html('p', {}, note)));
  showWarnings(contents);
  showForest(contents.variables, rows);
  showApproximation(contents);
  find('#chains').hidden = traits.isPoint || draws.slots.size === 0;
  find('#pairs').hidden = traits.isPoint || draws.slots.size < 2;
  const pairs = new Pairs(rows, draws, contents.plan.divergent > 0);
  const showChains = traits.isPoint ? () => {} : startChains(contents, rows, draws, traits);
  await new SummaryTable(rows, columnsFor(traits), contents.chains.length, pairs, showChains)
      .refresh();
  await pairs.show();
  await showSampler(contents);
  showFromModel('check', contents, showCheck);
  find('#loo').hidden = !contents.loo;
  if (contents.loo) showFromModel('loo', contents, showLoo);
  showComparison(contents.comparison);
  showFromModel('graph', contents, showGraph);
  restorePlace();
}
