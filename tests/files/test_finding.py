from pathlib import Path

from sear.files import find_photos


def names(found):
    return [source.relative.as_posix() for source in found.sources]


def test_photos_are_found_by_content_or_name_and_the_rest_is_counted(tmp_path, saved):
    photo = saved("b [1].png").read_bytes()
    contents = {
        "2020/no extension": photo,
        "empty.JPG": b"",
        "b.xmp": b"<x/>",
        "film.mp4": b"\0\0\0\x18ftypmp42\0\0\0\0isommp42",
        ".DS_Store": b"",
        "._b.png": b"\0\5\x16\7",
        "@eaDir/thumbnail.png": photo,
    }
    for name, content in contents.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content)
    found = find_photos([tmp_path])
    assert (names(found), found.passed_over) == (["b [1].png", "empty.JPG", "2020/no extension"], 5)


def test_named_files_are_kept_once_even_if_missing(tmp_path, saved):
    path = saved("a.png")
    assert list(find_photos([tmp_path, path, tmp_path / "gone.txt"])) == [path, tmp_path / "gone.txt"]


def test_links_are_followed_but_loops_end(tmp_path):
    for name in ("in/z/a.png", "elsewhere/b.png", "outside.png"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    links = {"in/z/up": "..", "in/above": "..", "in/alias": "z", "in/self": "self", "in/more": "../elsewhere"}
    for link, target in links.items():
        (tmp_path / link).symlink_to(target)
    assert names(find_photos([tmp_path / "in"])) == ["z/a.png", "more/b.png"]


def test_a_folder_that_cannot_be_listed_is_reported(tmp_path, monkeypatch):
    def refuse(_):
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr(Path, "iterdir", refuse)
    assert (
        find_photos([tmp_path]).sources[0].error == f"{tmp_path}: cannot list the folder: permission denied"
    )
