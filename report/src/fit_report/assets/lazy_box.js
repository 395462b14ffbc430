// A box that holds `draw(width)` once it nears the view or is printed, and follows its width.
class LazyBox extends HTMLElement {
  static #seen = new IntersectionObserver(entries => {
    for (const entry of entries) if (entry.isIntersecting) entry.target.paint();
  }, {rootMargin: '200px'});
  static #resized = new ResizeObserver(entries => {
    for (const {target} of entries) if (target.firstChild) target.paint();
  });
  #width = 0;

  connectedCallback() {
    LazyBox.#seen.observe(this);
    LazyBox.#resized.observe(this);
  }

  disconnectedCallback() {
    LazyBox.#seen.unobserve(this);
    LazyBox.#resized.unobserve(this);
  }

  paint() {
    if (this.clientWidth === this.#width || this.clientWidth === 0) return;
    this.#width = this.clientWidth;
    this.replaceChildren(this.draw(this.#width));
  }
}
customElements.define('lazy-box', LazyBox);
addEventListener('beforeprint', () => {
  for (const box of document.querySelectorAll('lazy-box')) box.paint();
});

function lazyBox(height, draw) {
  return Object.assign(html('lazy-box', {style: `--height: ${height}px`}), {draw});
}
