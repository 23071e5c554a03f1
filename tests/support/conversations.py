"""Claude Code sessions whose token counts follow from their text, as a provider's cache would."""

from tests.support.logs import Claude

DENSITY = 2.5
SETUP = 20_000
OPUS, SONNET = "claude-opus-4-6", "claude-sonnet-4-6"
# Dollars for one token of Opus 4.6.
READ, WRITE, OUTPUT = 0.5e-6, 6.25e-6, 25e-6


def text(tokens):
    return ("glaze " * tokens)[: round(tokens * DENSITY)]


class Talk:
    """Each call reads the prompt of the one before from the cache, and writes what is new."""

    def __init__(self, home, log=None, size=SETUP, cached=0):
        self.log = log or Claude(home, model=OPUS)
        self.size, self.cached = size, cached

    def usage(self, output, miss=False):
        read = 0 if miss else min(self.cached, self.size)
        usage = (0, output, read, self.size - read)
        self.cached, self.size = self.size, self.size + output
        return usage

    def ask(self, tokens=100):
        self.log.prompt(text(tokens))
        self.size += tokens
        return self

    def answer(self, output=200, miss=False):
        self.log.reply(text(output), usage=self.usage(output, miss))
        return self

    def read(self, tokens, path="/work/shop/kiln.py", output=50, miss=False):
        self.log.tool("Read", {"file_path": path}, text(tokens), usage=self.usage(output, miss))
        self.size += tokens
        return self

    def run(self, command, tokens, output=50):
        self.log.bash(command, text(tokens), usage=self.usage(output))
        self.size += tokens
        return self

    def pause(self, seconds):
        self.log.time += seconds
        return self

    def compact(self, summary):
        self.log.row("system", subtype="compact_boundary")
        said = {"role": "user", "content": text(summary)}
        self.log.row("user", isCompactSummary=True, message=said)
        self.size, self.cached = SETUP + summary, SETUP
        return self

    def fork(self):
        return Talk(None, self.log.fork(), self.size, self.cached)

    def save(self):
        self.log.save()
        return self
