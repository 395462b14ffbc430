// The program's lines as objects, and the text of one in colour.

const baseName = file => file.slice(file.lastIndexOf('/') + 1);
const compact = new Intl.NumberFormat('en', {notation: 'compact', maximumSignificantDigits: 3});
const amount = number => number < 1e7 ? grouped(Math.round(number))
    : number < 1e15 ? compact.format(number) : number.toExponential(2).replace('+', '');

// `inputs` and `uses` are lines, `stack` is frames, and `shown` is all that a line's row says.
function linesOf({columns, frames, sources, stacks}) {
  const framesOf = stacks.map(stack => stack.map(frame => ({...frames[frame], text: sources[frame]})));
  const lines = columns.text.map((text, index) => {
    const [site, stack] = [columns.site[index], framesOf[columns.stack[index]] ?? []];
    const source = stack.length > 0 ? `${baseName(stack[0].file)}:${stack[0].line}` : '';
    const origin = [source, site].filter(Boolean).join(' ').replace(/\p{Cc}/gu, ' ');
    return {
      index, text, site, stack, source, origin, shown: `${text}\n${origin}`, uses: [],
      depth: columns.depth[index], isEquation: columns.isEquation[index], op: columns.op[index],
      type: columns.type[index], flops: columns.flops[index],
    };
  });
  for (const line of lines) {
    line.inputs = [...new Set(columns.inputs[line.index])].map(index => lines[index]);
    for (const input of line.inputs) input.uses.push(line);
  }
  return lines;
}

// The words of `text` in colour, with marks on what the global expression `pattern` finds.
function coloured(text, op, pattern) {
  const marked = new Uint8Array(text.length);
  for (const {0: found, index} of pattern ? text.matchAll(pattern) : []) {
    marked.fill(1, index, index + found.length);
  }
  const tokens = /(?<type>\b(?:f64|i64|u32|bool)\[[^\]]*\])|(?<literal>-?\b(?:\d[\d.]*(?:e[-+]?\d+)?|inf|nan|true|false)\b)|%?\w+|[^]/gu;
  const runs = [];
  for (const {0: token, index, groups} of text.matchAll(tokens)) {
    const kind = op === undefined ? '' : token === op ? 'op' : groups.type ? 'type' : groups.literal ? 'literal' : '';
    for (let i = index; i < index + token.length; ++i) {
      const last = runs.at(-1);
      if (last?.kind === kind && last.isMarked === marked[i]) last.text += text[i];
      else runs.push({kind, isMarked: marked[i], text: text[i]});
    }
  }
  return runs.map(({kind, isMarked, text}) => {
    const content = isMarked ? html('mark', {}, text) : text;
    return kind ? html('span', {class: kind}, content) : content;
  });
}

// Adds the items' elements to `list` a batch at a time. Returns the button that adds the next.
function inBatches(list, items, batch, make) {
  const button = html('button', {class: 'more screen-only', click: addBatch});
  function addBatch() {
    const shown = list.children.length;
    list.append(...items.slice(shown, shown + Math.max(batch, shown)).map(make));
    button.textContent = `Show more (${grouped(items.length - list.children.length)} left)`;
    button.hidden = list.children.length === items.length;
  }
  addBatch();
  return button;
}
