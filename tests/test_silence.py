import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from PIL import Image

from sear.files import read_photo
from sear.files.formats import READERS


def test_threads_that_read_photos_leave_the_hosts_warnings_on(tmp_path, monkeypatch):
    """The first thread leaves its decoder while the second is still in its own."""
    Image.new("RGB", (8, 8)).save(path := tmp_path / "a.png")
    png, entered = READERS["png"], threading.Semaphore(0)
    gates = [threading.Event(), threading.Event()]
    waiting = iter(gates)

    def decode(file, check):
        gate = next(waiting)
        entered.release()
        gate.wait()
        warnings.warn("the decoder's", stacklevel=1)
        return png.decode(file, check)

    monkeypatch.setitem(READERS, "png", replace(png, decode=decode))
    warnings.simplefilter("error")
    before, readings = list(warnings.filters), []
    with ThreadPoolExecutor(2) as pool:
        try:
            for _ in gates:
                readings.append(pool.submit(read_photo, path))
                entered.acquire()
            with pytest.raises(UserWarning):
                warnings.warn("the host's", stacklevel=1)
            gates[0].set()
            readings[0].result()
        finally:
            for gate in gates:
                gate.set()
    assert [reading.result().pixels.shape for reading in readings] == [(8, 8, 3)] * 2
    assert warnings.filters == before
