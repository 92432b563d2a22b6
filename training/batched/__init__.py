"""The restorers' examples, made a batch at a time on the device that trains.

Each degradation takes N x 3 x S x S pictures in 0..1 and a generator, and draws its own parameters for each
picture. All choices are drawn on the host, so that nothing waits for a value from a GPU.
The ranges are those of `training.faults`, which renders one picture at a time and says what it did.
"""
