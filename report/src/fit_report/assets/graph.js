// Draws the graph of model_graph.h.

const nodeStyle = ({role}) => ({
  'latent': {classes: '', corner: nodeHeight / 2},
  'observed': {classes: 'shaded', corner: nodeHeight / 2},
  'partly observed': {classes: 'half-shaded', corner: nodeHeight / 2},
  'factor': {classes: 'shaded', corner: 2},
  'deterministic': {classes: 'computed', corner: 2},
  'param': {classes: 'computed', corner: 8},
})[role];

function drawNode(node) {
  const {left, top} = nodeBox(node);
  const {classes, corner} = nodeStyle(node);
  const line = (text, down, name) =>
    svg('text', {class: name, x: node.x, y: node.y + down, 'text-anchor': 'middle'}, text);
  return svg('g', {}, svg('title', {}, `${node.name}: ${node.role}`),
      svg('rect', {class: `node ${classes}`, x: left, y: top, width: node.width, height: nodeHeight, rx: corner}),
      line(node.label, -2, 'name'), line(node.detail, 12));
}

// Where the ray from a node's centre to a point leaves its rounded box.
function boundaryOf(node, toward) {
  const length = Math.hypot(toward.x - node.x, toward.y - node.y);
  const [dx, dy] = [(toward.x - node.x) / length, (toward.y - node.y) / length];
  const {corner} = nodeStyle(node);
  const past = (offset, size) => Math.max(0, Math.abs(offset) - size / 2 + corner);
  let reach = 0;
  while (Math.hypot(past(reach * dx, node.width), past(reach * dy, nodeHeight)) <= corner) ++reach;
  return `${node.x + reach * dx} ${node.y + reach * dy}`;
}

// An edge bends if it comes from an earlier step, or to pass a node.
function bendOf(edge, nodes) {
  const {from, to, isLagged} = edge;
  const obstacle = nodes.find(node => isInTheWay(node, edge));
  const middle = {x: (from.x + to.x) / 2, y: (from.y + to.y) / 2};
  if (obstacle) middle.x += (middle.x < obstacle.x ? -1 : 1) * (obstacle.width + 20);
  else if (isLagged) middle[from.y === to.y ? 'y' : 'x'] -= 45;
  return middle;
}

function drawEdge({from, to, isLagged, bend}) {
  const d = from === to ? `M${boundaryOf(from, {x: from.x + from.width / 2, y: from.y + 9})}c28 16 30 -34 1 -18`
                        : `M${boundaryOf(from, bend)}Q${bend.x} ${bend.y} ${boundaryOf(to, bend)}`;
  return svg('path', {class: isLagged ? 'edge lagged' : 'edge', d, 'marker-end': 'url(#arrow)'});
}

// Where a plate's label ends: as far right along its foot as no arrow crosses, or else past the last that does.
function labelEnd({box, width}, edges) {
  const crossings = edges.flatMap(({from, bend, to}) => range(101).map(i => {
    const along = key => (1 - i / 100) ** 2 * from[key] + i / 50 * (1 - i / 100) * bend[key] + (i / 100) ** 2 * to[key];
    return {x: along('x'), y: along('y')};
  })).filter(({x, y}) => y > box.bottom - 21 && y < box.bottom - 1 && x > box.left && x < box.right + width).map(({x}) => x);
  for (let end = box.right; end >= box.left + width; end -= 2) {
    if (crossings.every(x => x < end - width + 2 || x > end - 2)) return end;
  }
  return Math.max(box.left, ...crossings) + width;
}

function drawPlate({box, label, end}) {
  const {left, top, right, bottom} = box;
  return [svg('rect', {class: 'plate', x: left, y: top, width: right - left, height: bottom - top, rx: 6}),
          svg('text', {x: end - 7, y: bottom - 7, 'text-anchor': 'end'}, label)];
}

function drawGraph(graph) {
  const nodes = graph.nodes.map((node, i) => {
    const label = shortened(node.name, 24);
    const detail = shortened(node.role === 'factor' ? node.role : node.distribution || node.role, 26);
    const width = 28 + Math.max(8 * [...label].length, 6 * detail.length, 30);
    return {...node, label, detail, width, hasLoop: node.parents.includes(i)};
  });
  const plates = graph.plates.map(({name, size}, i) => {
    const label = `${shortened(name, 20)} × ${grouped(size)}`;
    const members = nodes.filter(node => node.plates.includes(i));
    return {label, members, width: 14 + letterWidth * label.length};
  });
  const edges = nodes.flatMap((to, i) => to.parents.map(k => ({from: nodes[k], to, isLagged: k >= i})));
  layOut(nodes, plates, edges.filter(edge => !edge.isLagged));
  for (const edge of edges) edge.bend = bendOf(edge, nodes);
  for (const plate of plates) {
    plate.end = labelEnd(plate, edges);
    plate.box.right = Math.max(plate.box.right, plate.end);
  }

  const {left, top, right, bottom} =
      boxAround([...nodes.map(nodeBox), ...plates.map(({box}) => box)], {side: 40, top: 4, bottom: 4});
  const [width, height] = [right - left, bottom - top];
  return svg('svg', {width, height, viewBox: `${left} ${top} ${width} ${height}`, role: 'img',
                     'aria-label': 'The graph of the model', style: `--least-width: ${0.7 * width}px`},
      svg('defs', {},
          svg('marker', {id: 'arrow', viewBox: '0 0 8 8', refX: 8, refY: 4, markerWidth: 7,
                         markerHeight: 7, orient: 'auto'}, svg('path', {d: 'M0 .5L8 4L0 7.5z'})),
          svg('linearGradient', {id: 'half-shade'}, svg('stop', {offset: 0.5}), svg('stop', {offset: 0.5}))),
      plates.map(drawPlate), edges.map(drawEdge), nodes.map(drawNode));
}

function showGraph(graph, section) {
  if (graph.nodes.length === 0) return section.append(html('p', {class: 'note'}, 'The model has no sites.'));
  const has = test => graph.nodes.some(test);
  let drawing;
  section.append(
      html('p', {class: 'note'}, 'An arrow leads to each site that uses a value. Shaded sites are observed.',
          has(node => node.role === 'partly observed') && ' Half-shaded ones have missing values.',
          graph.plates.length > 0 && ' A frame repeats what it holds.',
          has((node, i) => node.parents.at(-1) >= i) && ' A dashed arrow comes from an earlier step.'),
      html('figure', {}, lazyBox(100, () => drawing ??= html('div', {class: 'scrolls'}, drawGraph(graph)))));
}
