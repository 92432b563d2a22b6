"""Which of a photo's metadata goes into its output, brought up to date, with a note on what does not."""

from dataclasses import replace
from typing import Any

from sear.files import attachments, colour, exif, photoshop, xmp
from sear.files.formats import FORMATS, jpeg, jxl_header
from sear.files.geometry import Move
from sear.files.photo import GainMap, Metadata, Photo, Video
from sear.files.xmp import embedded

_LABELS = {
    "icc": "ICC profile",
    "exif": "EXIF",
    "xmp": "XMP",
    "dpi": "print resolution",
    "cicp": "wide-gamut or HDR signalling",
    "gain_map": "HDR gain map",
    "video": "video (it is a motion photo)",
}


def stripped(photo: Photo, notes: list[str]) -> Metadata:
    """Only what it takes to show and print the picture correctly."""
    metadata = photo.metadata
    if metadata.video:
        notes.append("the video of this motion photo is removed with the metadata")
    if metadata.gain_map:
        notes.append("the HDR gain map is removed with the metadata that declares it")
    extras = tuple(extra for extra in metadata.extras if not extra.private)
    return Metadata(
        _profile(photo), dpi=metadata.dpi, cicp=metadata.cicp, extras=extras, narrow=metadata.narrow
    )


def carried_over(
    photo: Photo, size: tuple[int, int], keeps_tone: bool, format: str, notes: list[str]
) -> Metadata:
    """The metadata for a restored picture of this width and height, in this format."""
    target, same, old = FORMATS[format], format == photo.format, photo.metadata
    move = Move(photo.turn, photo.pixels.shape[1::-1], size)
    fields: dict[str, Any] = {name: getattr(old, name) for name in _LABELS}
    fields["exif"] = _exif(old.exif, move, format, notes)
    if not same:
        fields["icc"] = _profile(photo)
        fields["cicp"] = old.cicp and colour.unusual_cicp(*old.cicp) if format != "png" else old.cicp
    lost = [name for name, value in fields.items() if value and name not in target.holds]
    if format == "webp" and colour.profile_space(old.icc) == "GRAY" and not same:
        lost.append("icc")
    if format == "jxl" and fields["cicp"] and not jxl_header.can_name(fields["cicp"]):
        lost.append("cicp")
    if old.gain_map and "gain_map" not in lost:
        fields["gain_map"] = _gain_map(old.gain_map, photo.turn, keeps_tone, notes)
    if old.video and not same:
        if format == "jpeg" and b"MotionPhoto" in (old.xmp or b""):
            fields["video"] = Video(b"", old.video.clip, old.video.at)
        else:
            lost.append("video")
    extras = photoshop.without_thumbnails(old.extras) if same else ()
    new = Metadata(**(fields | dict.fromkeys(lost)), extras=extras, narrow=old.narrow and format == "png")
    if new.xmp:
        if xmp.is_damaged(new.xmp):
            notes.append("the XMP is damaged: kept, but not brought up to date")
        items, developed = attachments.items(new, f"image/{format}"), photo.format == "raw"
        new = replace(new, xmp=xmp.refreshed(new.xmp, move, items, notes, developed=developed))
    new = embedded.without_pictures(new, notes)
    if len(new.xmp or b"") > target.max_xmp:
        new = replace(new, xmp=None)
        lost.append("xmp")
    said_elsewhere = {"cicp": new.icc, "dpi": exif.resolution(new.exif)}
    labels = [_LABELS[name] for name in lost if not said_elsewhere.get(name)]
    labels += [extra.label for extra in old.extras if not same and not extra.implied]
    if labels:
        notes.append(f"{target.label} cannot hold this photo's {', '.join(dict.fromkeys(labels))}: left out")
    return new


def _profile(photo: Photo) -> bytes | None:
    """Its own, or the one that its EXIF names, for a file in which that mark is gone or not looked for."""
    metadata = photo.metadata
    marked = photo.pixels.ndim == 3 and not metadata.cicp and exif.marks_adobe_rgb(metadata.exif)
    return metadata.icc or (colour.ADOBE_RGB if marked else None)


def _exif(block: bytes | None, move: Move, format: str, notes: list[str]) -> bytes | None:
    target, fresh = FORMATS[format], block and exif.refreshed(block, move)
    if block and not fresh:
        notes.append("the EXIF is damaged: left out")
    if fresh and len(fresh) > target.max_exif:
        fresh = exif.without_bulk(fresh)
        if len(fresh or b"") > target.max_exif:
            fresh = None
        what = "its longest values are" if fresh else "it is"
        notes.append(f"{target.label} cannot hold EXIF this large: {what} left out")
    return fresh or None


def _gain_map(gain_map: GainMap, turn: int, keeps_tone: bool, notes: list[str]) -> GainMap | None:
    if not keeps_tone:
        notes.append("the HDR gain map is left out: it was made for the tones that the photo had before")
        return None
    try:
        return jpeg.turned(gain_map, turn)
    except (OSError, SyntaxError):  # Pillow's words for a JPEG that it cannot read
        notes.append("the HDR gain map is damaged: left out")
        return None
