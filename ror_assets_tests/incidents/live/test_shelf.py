import time

import pytest

from ror_assets.incidents.live.listing import File
from ror_assets.incidents.live.shelf import Shelf
from ror_assets.incidents.log.watching import Bookmark

DAY = 24 * 3600


class Folder:
    folder = "nvr"

    def __init__(self, **ages):
        now = time.time()
        self.all = {name: File(name, now - days * DAY, now - days * DAY, 0) for name, days in ages.items()}

    def files(self):
        return self.all


def done(*names):
    return {name: Bookmark(name, is_done=True) for name in names}


def test_a_file_that_is_away_for_a_while_or_moved_keeps_its_bookmark():
    files = Folder(a=2, b=1, c=0).all
    shelf = Shelf(Folder(), done("a", "b", "c"))
    shelf.take_stock({"c": files["c"]})
    shelf.take_stock({"a": files["a"], "moved/b": files["b"], "c": files["c"]})
    assert shelf.bookmarks == done("a", "c") | {"moved/b": done("b")["b"]}


def test_a_file_is_forgotten_in_the_end_and_is_no_news_if_it_then_comes_back():
    files = Folder(old=40, late=2, known=0).all
    shelf = Shelf(Folder(), done("known") | {"old": Bookmark("old", missed_at=time.time() - 8 * DAY)})
    shelf.take_stock({"known": files["known"]})
    assert shelf.take_moved() == {"old": None}
    shelf.take_stock(files)
    assert shelf.bookmarks == done("known", "old")


@pytest.mark.parametrize(("watched", "unread"), [("elsewhere", {"new"}), ("older", {"old", "new"})])
def test_a_new_folders_archive_is_passed_over_unless_it_is_the_old_folder(watched, unread):
    shelf = Shelf(folder := Folder(older=3, old=2, new=0), done(watched))
    shelf.pass_over_the_archive()
    assert folder.all.keys() - shelf.bookmarks.keys() == unread
