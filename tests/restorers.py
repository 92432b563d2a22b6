from sear import Restorer, Settings


class ByFunction:
    """A batch's restorer whose search is a function of the pixels. Plans are really carried out."""

    def __init__(self, function):
        self._function = function

    def restore(self, photo, **settings):
        return self._function(photo.pixels.copy())

    def carry_out(self, photo, ranking, **more):
        return Restorer(Settings(no_memory=True)).carry_out(photo, ranking, **more)
