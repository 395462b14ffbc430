// Numbers as text, and small sums over them.

// With its last digit in the place of `unit`.
function toUnit(value, unit) {
  if (Number.isNaN(value) || value == null) return '–';
  if (!Number.isFinite(value)) return value < 0 ? '−∞' : '∞';
  const place = Math.floor(Math.log10(unit) + 1e-9);
  const digits = Math.min(15, Math.max(0, Math.floor(Math.log10(Math.abs(value))) - place));
  const isPlain = place >= -6 && place < 5 && Math.abs(value) < 1e15;
  const text = isPlain ? value.toFixed(Math.max(0, -place))
      : value === 0 ? '0' : value.toExponential(digits).replace('+', '');
  return text.replace(/^-([0.]+)$/, '$1').replaceAll('-', '−');
}

// To three digits of `spread`, or failing that of the value itself.
function rounded(value, spread = 0) {
  const size = spread > 0 && Number.isFinite(spread) ? spread : Math.abs(value) || 100;
  return toUnit(value, size / 100);
}

const range = length => Array.from({length}, (_, i) => i);
const total = numbers => numbers.reduce((sum, number) => sum + number, 0);
const sortedFinite = numbers => Float64Array.from(numbers).filter(Number.isFinite).sort();
const quantile = (sorted, probability) => sorted[Math.round(probability * (sorted.length - 1))];

// The least and greatest of the finite numbers in some lists.
function extent(...lists) {
  let [low, high] = [Infinity, -Infinity];
  for (const list of lists) {
    for (const number of list) {
      if (Number.isFinite(number)) [low, high] = [Math.min(low, number), Math.max(high, number)];
    }
  }
  return {low, high};
}
