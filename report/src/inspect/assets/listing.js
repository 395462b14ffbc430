// The scrolling list of lines. Only those in view have elements.

class Listing {
  static #rowHeight = 20;
  // Browsers cap an element's height, so past this a pixel of scrolling moves the rows by more.
  static #mostHeight = 8e6;
  #view = find('#listing');
  #rows = find('#rows');
  #drawn = '';
  #pattern = null;
  #matches = new Set();
  selected = null;

  constructor(lines, onSelect) {
    Object.assign(this, {lines, onSelect});
    const digits = String(lines.length).length;
    const longest = lines.reduce((most, line) => Math.max(most, 2 * line.depth + line.shown.length), 0);
    fill(find('#extent'), {style: `
        --row-height: ${Listing.#rowHeight}px; --digits: ${digits}ch; width: ${digits + longest + 8}ch;
        height: ${Math.min(lines.length * Listing.#rowHeight, Listing.#mostHeight)}px`}, []);
    fill(this.#view, {scroll: () => this.#draw(), keydown: event => this.#press(event)}, []);
    new ResizeObserver(() => this.#draw()).observe(this.#view);
    this.#draw();
  }

  highlight(matches, pattern) {
    [this.#matches, this.#pattern, this.#drawn] = [new Set(matches), pattern, ''];
    this.#draw();
  }

  // A line out of view is brought to the middle, or just into view if it is `near`.
  select(line, near = false) {
    this.selected = line;
    const [top, room] = [line.index * Listing.#rowHeight, this.#view.clientHeight - Listing.#rowHeight];
    const offset = this.#view.scrollTop * this.#scale;
    if (top < offset || top > offset + room) {
      this.#view.scrollTop = (top - (!near ? room / 2 : top < offset ? 0 : room)) / this.#scale;
    }
    this.#view.setAttribute('aria-activedescendant', `row-${line.index + 1}`);
    this.#draw();
    this.onSelect(line);
  }

  get #scale() {
    const {scrollHeight, clientHeight} = this.#view;
    const hidden = this.lines.length * Listing.#rowHeight - clientHeight;
    return hidden > 0 ? hidden / (scrollHeight - clientHeight) : 1;
  }

  #press(event) {
    const page = Math.floor(this.#view.clientHeight / Listing.#rowHeight);
    const all = this.lines.length;
    const step = {ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, End: all, Home: -all}[event.key];
    if (!step || event.altKey) return;
    event.preventDefault();
    this.select(this.lines[Math.max(0, Math.min(all - 1, (this.selected?.index ?? -1) + step))], true);
  }

  #draw() {
    const spare = 10;
    const {scrollTop, clientHeight} = this.#view;
    const offset = scrollTop * this.#scale;
    const first = Math.max(0, Math.floor(offset / Listing.#rowHeight) - spare);
    const lines = this.lines.slice(first, Math.ceil((offset + clientHeight) / Listing.#rowHeight) + spare);
    this.#rows.style.top = `${scrollTop - offset + first * Listing.#rowHeight}px`;
    // The same rows are kept, so that a click does not lose the text that it selects.
    if (this.#drawn !== `${first} ${lines.length}`) {
      this.#drawn = `${first} ${lines.length}`;
      this.#rows.replaceChildren(...lines.map(line => this.#row(line)));
    }
    const [inputs, uses] = [new Set(this.selected?.inputs), new Set(this.selected?.uses)];
    lines.forEach((line, i) => {
      const row = this.#rows.children[i];
      row.setAttribute('aria-selected', line === this.selected);
      row.classList.toggle('input', inputs.has(line));
      row.classList.toggle('use', uses.has(line));
    });
  }

  #row(line) {
    const attributes = {
      id: `row-${line.index + 1}`, class: this.#matches.has(line) ? 'row match' : 'row', role: 'option',
      'aria-posinset': line.index + 1, 'aria-setsize': this.lines.length, click: () => this.select(line, true),
    };
    return html('div', attributes,
        html('span', {class: 'number'}, line.index + 1),
        html('span', {class: 'text'}, '  '.repeat(line.depth), coloured(line.text, line.op, this.#pattern)),
        html('span', {class: 'origin'}, coloured(line.origin, undefined, this.#pattern)));
  }
}
