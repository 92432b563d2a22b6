"""A photo at full size, as the picture within its borders."""

from torch import Tensor

from sear.imaging.borders import Interior


class Frame:
    """picture: the samples that are all that diagnosis and tools see of the photo.
    Their windows are shares of it.
    """

    def __init__(self, photo: Tensor) -> None:
        self._photo, self.interior = photo, Interior.of(photo)
        self.picture = self.interior.cut(photo)

    def around(self, restored: Tensor) -> Tensor:
        return self.interior.framed(restored, self._photo)
