from sear.files.writing import encode_photo, write_output


def write_photo(path, photo, pixels, **options):
    """Gives the notes."""
    data, notes = encode_photo(photo, pixels, **options)
    write_output(path, data, photo.path if photo.path.is_file() else None)
    return notes
