// What is known of the selected line.

const addressOf = line => `#line-${line.index + 1}`;

function linksTo(id, heading, lines, from) {
  if (lines.length === 0) return null;
  // So that the browser's Back returns to the line that the link was followed from.
  const click = () => history.replaceState(null, '', addressOf(from));
  const list = html('ol');
  const more = inBatches(list, lines, 20, line => html('li', {}, html('a', {href: addressOf(line), click},
      html('span', {class: 'number'}, line.index + 1),
      html('code', {}, coloured(shortened(line.text, 200), line.op)))));
  return html('div', {id}, html('h3', {}, `${heading} (${grouped(lines.length)})`), list, more);
}

function callStack({stack, isEquation}) {
  if (stack.length === 0) return isEquation && html('p', {class: 'note'}, 'Its source is unknown.');
  return html('div', {id: 'stack'}, html('h3', {}, 'Call stack, innermost first'),
      html('ol', {}, stack.map(frame => html('li', {},
          html('div', {title: frame.function}, shortened(frame.function, 160)),
          html('div', {class: 'position'}, `${frame.file}:${frame.line}`),
          frame.text ? html('code', {class: 'source'}, frame.text) : null))));
}

function showDetails(line) {
  const facts = [['Site', line.site], ['Type', line.type], ['Flops', line.isEquation && amount(line.flops)]];
  const details = find('#details');
  const hadFocus = details.contains(document.activeElement);
  details.replaceChildren();
  fill(details, {}, [
    html('h3', {}, `Line ${line.index + 1}`),
    html('code', {}, coloured(line.text, line.op)),
    html('dl', {}, facts.map(([name, fact]) => fact ? [html('dt', {}, name), html('dd', {}, fact)] : null)),
    callStack(line),
    linksTo('inputs', 'Inputs', line.inputs, line),
    linksTo('uses', 'Uses', line.uses, line),
  ]);
  if (hadFocus) find('#listing').focus({preventScroll: true});
}
