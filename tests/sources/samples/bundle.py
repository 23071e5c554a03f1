import shutil

from maestro.main import main
from tests.support.shop import shop


def write(home):
    shop(home, home / "project")
    assert main(["archive"]) == 0
    shutil.rmtree(home / ".claude")
