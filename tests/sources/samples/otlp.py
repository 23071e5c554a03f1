from maestro import paths
from tests.support.traces import shop


def write(home):
    shop().save(paths.home())
