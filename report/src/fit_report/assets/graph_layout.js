// Places a model's nodes in rows, parents above children, so that each plate's box holds only its own.

const nodeHeight = 42;
const platePadding = {side: 11, top: 10, bottom: 23};

const overlaps = (a, b, room = 0) => a.left < b.right + room && b.left < a.right + room &&
    a.top < b.bottom + room && b.top < a.bottom + room;

const nodeBox = ({x, y, width, hasLoop}) => ({
  left: x - width / 2, right: x + width / 2 + (hasLoop ? 20 : 0),
  top: y - nodeHeight / 2, bottom: y + nodeHeight / 2,
});

function boxAround(boxes, {side, top, bottom}, times = 1) {
  const edge = (pick, name) => pick(...boxes.map(box => box[name]));
  return {left: edge(Math.min, 'left') - side * times, right: edge(Math.max, 'right') + side * times,
          top: edge(Math.min, 'top') - top * times, bottom: edge(Math.max, 'bottom') + bottom * times};
}

// It has room for its label beside the arrows that leave it at its foot.
function plateBox({members, level, width, leaving}) {
  const box = boxAround(members.map(nodeBox), platePadding, level);
  const lacking = Math.max(0, width - (box.right - box.left)) / 2;
  const crossings = leaving.filter(({from, to}) => from.y < box.bottom && to.y > box.bottom).flatMap(({from, to}) =>
    [20, 2].map(up => from.x + (to.x - from.x) * (box.bottom - up - from.y) / (to.y - from.y)));
  const [left, right] = [box.left - lacking, box.right + lacking];
  const [onLeft, onRight] = [left - (Math.min(...crossings) - width - 2), Math.max(...crossings) + width + 2 - right];
  if (Math.min(onLeft, onRight) <= 0) return {...box, left, right};
  return onLeft < onRight ? {...box, left: left - onLeft, right} : {...box, left, right: right + onRight};
}

// Whether the straight edge between two nodes would pass through a third.
function isInTheWay(node, {from, to}) {
  if (node.y <= from.y || node.y >= to.y) return false;
  const slope = (to.x - from.x) / (to.y - from.y);
  const miss = Math.abs(from.x + slope * (node.y - from.y) - node.x);
  return miss < node.width / 2 + Math.abs(slope) * nodeHeight / 2 + 8;
}

function crosses(a, b) {
  const side = ({from, to}, point) =>
    Math.sign((to.x - from.x) * (point.y - from.y) - (to.y - from.y) * (point.x - from.x));
  return side(a, b.from) * side(a, b.to) < 0 && side(b, a.from) * side(b, a.to) < 0;
}

function layoutCost(nodes, plates, edges) {
  const forbidden = 1e5;
  let cost = 0;
  const boxes = nodes.map(nodeBox);
  boxes.forEach((box, i) => {
    cost += Math.abs(nodes[i].x) / 20;
    for (let j = 0; j < i; ++j) cost += forbidden * overlaps(box, boxes[j], 16);
  });
  const frames = plates.map(plateBox);
  plates.forEach(({members}, i) => {
    cost += (frames[i].right - frames[i].left) / 4;
    nodes.forEach((node, j) => cost += forbidden * (overlaps(frames[i], boxes[j], 8) && !members.includes(node)));
    for (let j = 0; j < i; ++j) {
      cost += forbidden * (overlaps(frames[i], frames[j], 8) && !plates[i].meets.includes(plates[j]));
    }
  });
  edges.forEach((edge, i) => {
    cost += (edge.to.x - edge.from.x) ** 2 / (edge.to.y - edge.from.y) / 2;
    for (const node of nodes) cost += 400 * isInTheWay(node, edge);
    for (let j = 0; j < i; ++j) cost += 60 * crosses(edge, edges[j]);
  });
  return cost;
}

// Simulated annealing across the rows, with a fixed seed and a bounded amount of work.
function untangle(nodes, plates, edges) {
  let state = 1;
  const random = () => (state = state * 48271 % 2147483647) / 2147483647;
  const pick = list => list[Math.floor(random() * list.length)];
  const positions = () => nodes.map(node => node.x);
  const restore = xs => nodes.forEach((node, i) => node.x = xs[i]);
  const steps = Math.min(1000 * nodes.length, 3e7 / (nodes.length + edges.length) ** 2);
  let cost = layoutCost(nodes, plates, edges);
  for (let step = 0; step < steps; ++step) {
    const heat = (1 - step / steps) ** 3;
    const before = positions();
    const [kind, node] = [random(), pick(nodes)];
    const shift = Math.round((random() - 0.5) * (6 + 500 * random() ** 3));
    if (kind < 0.15) {
      const other = pick(nodes.filter(({y}) => y === node.y));
      [node.x, other.x] = [other.x, node.x];
    } else if (kind < 0.35) {
      for (const member of pick(plates)?.members ?? nodes) member.x += shift;
    } else if (kind < 0.45) {
      for (const other of nodes.filter(({x}) => x >= node.x)) other.x += shift;
    } else {
      node.x += shift;
    }
    const next = layoutCost(nodes, plates, edges);
    if (next <= cost - 150 * heat * Math.log(random())) cost = next;
    else restore(before);
  }
}

// Gives each node `x` and `y`, and each plate its `box`. Edges run from earlier nodes to later ones.
function layOut(nodes, plates, edges) {
  // A plate is drawn further out than each smaller one that shares a node with it.
  plates.sort((a, b) => a.members.length - b.members.length).forEach((plate, i) => {
    plate.meets = plates.slice(0, i).filter(({members}) => members.some(m => plate.members.includes(m)));
    plate.leaving = edges.filter(({from}) => plate.members.includes(from));
    plate.level = 1 + Math.max(0, ...plate.meets.map(({level}) => level));
  });
  const depth = Math.max(0, ...plates.map(({level}) => level));
  const pitch = nodeHeight + 20 + Math.max(1, depth) * (platePadding.top + platePadding.bottom);
  for (const node of [...nodes].reverse()) {
    node.y = Math.min(0, ...edges.filter(({from}) => from === node).map(({to}) => to.y - pitch));
  }
  for (const node of nodes.filter(node => !edges.some(({from}) => from === node))) {
    const above = edges.filter(({to}) => to === node).map(({from}) => from.y + pitch);
    if (above.length > 0) node.y = Math.max(...above);
  }

  // To start with, each set of plates has columns of its own.
  const key = node => [...plates].reverse().map(({members}) => Number(members.includes(node))).join('');
  let edge = 0;
  for (const set of new Set(nodes.map(key).sort())) {
    const ends = new Map();
    for (const node of nodes.filter(node => key(node) === set)) {
      node.x = (ends.get(node.y) ?? edge) + node.width / 2;
      ends.set(node.y, nodeBox(node).right + 20);
    }
    edge = Math.max(...ends.values()) + 2 * depth * platePadding.side;
  }
  for (const node of nodes) node.x -= edge / 2;
  untangle(nodes, plates, edges);
  for (const plate of plates) plate.box = plateBox(plate);
}
