"""From cells to rows. It touches no file, lock or terminal."""

from collections.abc import Callable, Iterator

import pyarrow as pa

from sweep.runner.schedule.plan import Plan, Status, Store
from sweep.runner.schedule.row_order import Rows
from sweep.runner.schedule.scheduler import Scheduler
from sweep.runner.session import Session
from sweep.stats.groups import Indexes


def evaluate(
    session: Session,
    cells: Indexes,
    plan: Plan,
    store: Store | None = None,
    status: Status | None = None,
    watch: Callable[[Status], None] = lambda _: None,
) -> Iterator[tuple[Indexes, pa.Table]]:
    """Yield these cells, whose numbers must rise, and their figures: in order, some at a time.

    A cell that fails gets its `error`, and raises nothing. `store` supplies earlier work and is
    given the new. The work is added to `status`, which `watch` is shown several times a second.
    Raises Halted once the session is cancelled, even in the middle of a trial.
    """
    store, status = store or Store(), status or Status()
    rows = Rows(cells, store)
    status.reused += len(cells) - len(rows.missing)
    scheduler = Scheduler(session, plan, store, rows, status)
    while True:
        session.raise_if_cancelled()
        busy = scheduler.fill_pool()
        yield from rows.ready()
        watch(status)
        if not busy:
            return
        scheduler.take_result()
