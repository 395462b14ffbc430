// The search box, and stepping through the lines that it or a histogram has picked.

class Search {
  #input = find('input[type=search]');
  #matches = [];
  #label = '';

  constructor(listing) {
    this.listing = listing;
    fill(this.#input, {
      input: () => this.#search(),
      keydown: event => {
        if (event.isComposing) return;
        if (event.key === 'Enter') this.#step(event.shiftKey ? -1 : 1);
        if (event.key === 'ArrowDown') find('#listing').focus();
      },
    }, []);
    find('#previous').addEventListener('click', () => this.#step(-1));
    find('#next').addEventListener('click', () => this.#step(1));
    addEventListener('keydown', event => {
      if (event.target === this.#input) return;
      if (event.key === 'Enter' && event.target.id === 'listing') this.#step(event.shiftKey ? -1 : 1);
      // The browser's own search would see only the lines in view.
      if (event.key === (event.ctrlKey || event.metaKey ? 'f' : '/')) {
        event.preventDefault();
        this.#input.focus();
        this.#input.select();
      }
    });
    this.showCount();
  }

  pick(label, lines) {
    this.#input.value = '';
    this.#show(lines, label, null);
    find('#program').scrollIntoView();
    find('#listing').focus({preventScroll: true});
  }

  showCount() {
    const [count, place] = [this.#matches.length, this.#matches.indexOf(this.listing.selected) + 1];
    const found = `${place > 0 ? `${grouped(place)} of ` : ''}${counted(count, 'line')}`;
    find('#matches').textContent = this.#label ? `${this.#label}: ${found}` : this.#input.value && found;
    find('#previous').disabled = find('#next').disabled = count === 0;
  }

  #search() {
    const literal = this.#input.value.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
    if (!literal) return this.#show([], '', null);
    const pattern = new RegExp(literal, 'giu');
    this.#show(this.listing.lines.filter(line => line.shown.search(pattern) >= 0), '', pattern);
  }

  #show(matches, label, pattern) {
    [this.#matches, this.#label] = [matches, label];
    this.listing.highlight(matches, pattern);
    this.#step(0);
    this.showCount();
  }

  // To the nearest match before (-1), after (1) or from (0) the selected line, round the ends.
  #step(direction) {
    if (this.#matches.length === 0) return;
    const start = (this.listing.selected?.index ?? -1) + direction;
    this.listing.select(direction < 0
        ? this.#matches.findLast(line => line.index <= start) ?? this.#matches.at(-1)
        : this.#matches.find(line => line.index >= start) ?? this.#matches[0]);
  }
}
