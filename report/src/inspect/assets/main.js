// Fills in the sections of inspect.html.

async function main() {
  const contents = await loadJson('contents');
  const lines = linesOf(contents);
  const equations = lines.filter(line => line.isEquation);
  const totals = {equations: equations.length, flops: equations.reduce((sum, line) => sum + line.flops, 0)};
  find('h1').textContent = document.title;
  find('#totals').textContent =
      `${counted(totals.equations, 'equation')} in ${counted(lines.length, 'line')} · about ${amount(totals.flops)} flops`;
  find('footer').textContent = `Made with Tracery ${contents.version}.`;

  const listing = new Listing(lines, line => {
    showDetails(line);
    search.showCount();
  });
  const search = new Search(listing);
  showHistograms(equations, totals, search);

  const followAddress = () => {
    const line = lines[location.hash.match(/^#line-(\d+)$/)?.[1] - 1];
    if (line) listing.select(line);
  };
  addEventListener('hashchange', followAddress);
  followAddress();
}
