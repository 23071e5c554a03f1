from tests.sources.samples import opencode
from tests.support.story import kiln


def save(home, story):
    return opencode.save(home, story, ".local/share/kilo/kilo.db")


def write(home):
    save(home, kiln(home))
