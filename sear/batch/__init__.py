"""Many photos into one output folder, in a run that can be killed and resumed."""

from sear.batch.record import read_record
from sear.batch.run import Batch

__all__ = ["Batch", "read_record"]
