"""What the user asked for."""

from sear.settings.fields import SMALL_PHOTO, Settings, home, store_for
from sear.settings.layers import load_settings

__all__ = ["SMALL_PHOTO", "Settings", "home", "load_settings", "store_for"]
