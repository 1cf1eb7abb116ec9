"""The chore that sees to the deliveries that are due: those of one run if it is given, or else all."""

from px0 import chores
from px0.actions.courier.trips import Courier
from px0.state.database import Database
from px0.store import Store


def _work(store: Store, arguments: list[str]) -> None:
    with Database(store) as db:
        Courier(db, arguments[0] if arguments else None).work()


if __name__ == "__main__":
    chores.main("courier", _work)
