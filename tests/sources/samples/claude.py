from tests.support.shop import shop


def write(home):
    shop(home, home / "project")
