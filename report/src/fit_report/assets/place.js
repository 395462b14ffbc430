// What a reader has chosen, and where they were, kept in the browser's history so that a reload loses neither.

const kept = {...history.state};

function keep(changes) {
  history.replaceState(Object.assign(kept, changes), '');
}

// The sections are empty while the browser looks for its place, so the page finds that afterwards. Plots change
// their height as they are drawn, so the place is counted from the top of a section.
function restorePlace() {
  const sections = [...document.querySelectorAll('section:not([hidden])')];
  const [id, offset] = kept.place ?? [location.hash.slice(1)];
  const section = sections.find(each => each.id === id);
  history.scrollRestoration = 'manual';
  if (section) {
    for (const box of document.querySelectorAll('lazy-box')) box.paint();
    if (offset === undefined) section.scrollIntoView();
    else scrollBy(0, section.getBoundingClientRect().top - offset);
  }
  const note = () => {
    const current = sections.findLast(each => each.getBoundingClientRect().top < innerHeight / 3);
    keep({place: current && scrollY > 0 ? [current.id, current.getBoundingClientRect().top] : null});
  };
  let timer;
  addEventListener('scroll', () => {
    clearTimeout(timer);
    timer = setTimeout(note, 100);
  });
  addEventListener('hashchange', note);
  addEventListener('popstate', ({state}) => {
    const [earlier, top] = state?.place ?? [];
    const target = sections.find(each => each.id === earlier);
    if (state) scrollBy(0, target ? target.getBoundingClientRect().top - top : -scrollY);
  });
}
