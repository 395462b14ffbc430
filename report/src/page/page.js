// What every page needs: its data, elements whose text stays text, and drawing on demand.

async function loadBytes(id) {
  const text = atob(document.getElementById(`data-${id}`).textContent);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; ++i) bytes[i] = text.charCodeAt(i);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream('deflate'));
  return new Response(stream).arrayBuffer();
}

async function loadJson(id) {
  return JSON.parse(new TextDecoder().decode(await loadBytes(id)));
}

// Attributes that are functions listen for their event. Whatever is false or null is left out.
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function') element.addEventListener(name, value);
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  element.append(...children.flat(Infinity).filter(child => child !== false && child != null));
  return element;
}

function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

const find = selector => document.querySelector(selector);
const grouped = number => number.toLocaleString('en');
const counted = (number, noun) => `${grouped(number)} ${noun}${number === 1 ? '' : 's'}`;

function shortened(text, length) {
  const letters = [...text];
  if (letters.length <= length) return text;
  const tail = Math.floor(length / 3);
  return [...letters.slice(0, length - tail - 1), '…', ...letters.slice(-tail)].join('');
}

async function start(main) {
  try {
    await main();
    for (const section of document.querySelectorAll('section:not([hidden])')) {
      const name = section.querySelector('h2').textContent;
      find('nav').append(html('a', {href: `#${section.id}`}, name));
    }
  } catch (error) {
    document.body.prepend(html('p', {class: 'callout'}, `This page cannot be shown: ${error}`));
    throw error;
  } finally {
    document.documentElement.removeAttribute('aria-busy');
  }
}
