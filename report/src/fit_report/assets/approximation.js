// What a method other than MCMC says of itself, and its loss by step.

function lossPlot(width, height, steps, losses, label) {
  const x = padded({...extent(steps), whole: true}, 0.01);
  return plot(width, height, {x, y: padded(extent(losses)), label},
      (across, up) => mark('line', lineThrough(steps, losses, across, up), seriesColour(0)));
}

function showApproximation({approximation}) {
  const section = find('#approximation');
  section.hidden = !approximation;
  if (section.hidden) return;
  const {steps} = approximation;
  const notes = [
    'This result is not from MCMC, so there are no chains to check.',
    approximation.has_pareto_k && 'A high Pareto k says that the draws are far from the posterior, ' +
        'and is then among the warnings.',
    steps.length > 1 && 'The loss should level off.',
  ];
  section.append(html('p', {class: 'note'}, notes.filter(Boolean).join(' ')),
      html('p', {}, approximation.description));
  const losses = approximation.losses.map(loss => loss ?? NaN);
  if (losses.filter(Number.isFinite).length < 2) return;
  // The first losses dwarf the later ones.
  const views = [['Loss by step', 0], ['The second half', Math.floor(steps.length / 2)]];
  section.append(html('div', {class: 'panels'},
      views.filter(([, from]) => losses.slice(from).filter(Number.isFinite).length > 1)
          .map(([label, from]) => panel(label, 190,
              width => lossPlot(width, 190, steps.slice(from), losses.slice(from), label)))));
}
