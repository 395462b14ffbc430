"""A method runs on another thread, so that this one can draw its bar and take Ctrl-C."""

import sys
import threading
import warnings
from collections.abc import Sequence
from concurrent.futures import Future, wait
from contextlib import ExitStack
from typing import TYPE_CHECKING

from . import _library as c
from ._arrays import Result

if TYPE_CHECKING:
    from tqdm import tqdm


def _is_watched() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


def _new_bar(method: str) -> "tqdm":
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # that a notebook without widgets gets the bar as text
        from tqdm.auto import tqdm
    # Only NUTS knows how far it has to go.
    layout = None if method == "nuts" else "{desc}: {elapsed}"
    return tqdm(desc=method, total=1, unit=" transitions", bar_format=layout)


def _start(function: str, *arguments: object) -> Future[None]:
    outcome: Future[None] = Future()

    def work() -> None:
        try:
            c.call(function, *arguments)
            outcome.set_result(None)
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    return outcome


def call_apart(function: str, *arguments: object) -> None:
    """For one that cannot be stopped. Ctrl-C ends the wait, and leaves it to finish unheard."""
    _start(function, *arguments).result()


class _Run:
    def __init__(self, model: c.Owned, method: str, options: bytes) -> None:
        self.result = Result()
        self.chains: list[tuple[int, int, int, bool]] = []
        self.stops = False
        callback = c.Callback(self._note)
        self.outcome = _start(
            "run", model, method.encode(), options, callback, None, self.result.out
        )

    def _note(self, chains: Sequence[c.Progress], count: int, _: object) -> bool:
        self.chains = [
            (chain.done, chain.total, chain.divergences, chain.warming_up)
            for chain in chains[:count]
        ]
        return self.stops

    def follow(self, bar: "tqdm | None") -> None:
        is_over = False
        while not is_over:
            is_over = bool(wait([self.outcome], timeout=0.1).done)
            if bar is not None:
                self._show(bar, is_over)

    def _show(self, bar: "tqdm", is_over: bool) -> None:
        done, total, divergences, warming_up = map(
            sum, zip(*self.chains or [(int(is_over), 1, 0, False)], strict=True)
        )
        if bar.total != total:
            bar.reset(total)
        phase = "sampling" if warming_up < len(self.chains) else "warming up"
        bar.set_postfix_str(f"{phase}, {divergences} divergent", refresh=False)
        bar.update(done - bar.n)


def run(model: c.Owned, method: str, options: bytes, progress: bool | None) -> Result:
    """Ctrl-C stops it and keeps the draws. A second one does not wait for that."""
    with ExitStack() as stack:
        shows = _is_watched() if progress is None else progress
        bar = stack.enter_context(_new_bar(method)) if shows else None
        state = _Run(model, method, options)
        stack.callback(setattr, state, "stops", True)  # whatever ends the wait
        try:
            state.follow(bar)
        except KeyboardInterrupt:
            state.stops = True
            state.follow(bar)
    state.outcome.result()
    return state.result
