"""The process that makes one delivery: a parcel on standard input, a receipt on standard output."""

import sys
import traceback

import msgspec

from px0 import journal
from px0.actions import channels
from px0.actions.courier import hooks
from px0.actions.courier.parcel import Parcel, Receipt
from px0.actions.failure import report_of
from px0.errors import Px0Error
from px0.state.database import Database
from px0.store import Store
from px0.workflow import settings
from px0.workflow.secrets import masker_for


def deliver(db: Database, parcel: Parcel) -> Receipt:
    if parcel.plan:
        return Receipt(hooks.follow(db, parcel.kind, parcel.plan))
    assert parcel.route
    config, _ = settings.in_force(db)
    for sent, message in enumerate(parcel.messages):
        try:
            channels.send(config, parcel.route, message)
        except Px0Error as error:
            report = report_of(error, masker_for(db.store, config).in_every_spelling())
            # Never permanent: once the config is mended, the alert is still worth having.
            return Receipt({"error": report["error"]}, sent)
    return Receipt(sent=len(parcel.messages))


def main() -> None:
    store, _ = Store.from_argv()
    line = sys.stdin.buffer.readline()
    if not line.endswith(b"\n"):
        return  # The courier was killed as it handed over, and the next one makes this trip.
    try:
        with Database(store, durable=False) as db:
            receipt = deliver(db, msgspec.json.decode(line, type=Parcel))
    except Exception as error:
        # Where, but not the error's own words, which may quote a secret.
        what = f"internal error ({type(error).__name__})"
        journal.record(store, "courier", f"{what}: {''.join(traceback.format_tb(error.__traceback__, -6))}")
        receipt = Receipt({"error": f"{what}; see `px0 daemon logs`"})
    sys.stdout.buffer.write(msgspec.json.encode(receipt) + b"\n")
    sys.stdout.flush()


if __name__ == "__main__":
    main()
