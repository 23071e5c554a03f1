from hypothesis import given
from hypothesis import strategies as st

from maestro.web.text import distinct_names, folded


@given(st.lists(st.integers(0, 400), max_size=80))
def test_folding_loses_nothing(lengths):
    text = "\n".join("x" * length for length in lengths)
    head, middle, tail = folded(text, 3, 5)
    assert text in (head + middle + tail, f"{head}\n{middle}{tail}")


def test_folders_get_as_much_of_their_paths_as_tells_them_apart():
    folders = ["/a/x/shop", "/b/x/shop", "/b/y/Shop", "/b/blog", "/shop", "C:\\work\\site"]
    names = ["a/x/shop", "b/x/shop", "y/Shop", "blog", "/shop", "site"]
    assert list(distinct_names(folders).values()) == names
