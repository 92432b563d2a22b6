"""Photos on disk: finding them, reading them, and writing them back with nothing lost."""

from sear.files.finding import Found, Source, find_photos
from sear.files.photo import Metadata, Photo
from sear.files.reading import read_photo
from sear.files.writing import write_png

__all__ = ["Found", "Metadata", "Photo", "Source", "find_photos", "read_photo", "write_png"]
