from tests.support.scout import diamond


def write(home):
    diamond(home)
