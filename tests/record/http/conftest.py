import os

import pytest

import maestro
from maestro.breadcrumb import list_breadcrumbs
from tests.support.providers import Provider
from tests.support.server import serving


class RecordedProvider(Provider):
    def __init__(self, cli, session):
        super().__init__()
        self.cli, self.session = cli, session

    def crumbs(self):
        return list_breadcrumbs(self.session.session_id)

    def check(self, calls):
        """Assert that exactly the calls on the bill were recorded, each with its words."""
        totals = self.cli.totals()
        assert {name: totals[name] for name in self.bill} == self.bill
        assert (totals["calls"], totals["estimated_calls"], totals["unpriced_calls"]) == (
            calls,
            0,
            0,
        )
        said = {(crumb.prompt, crumb.response) for crumb in self.crumbs() if crumb.kind == "call"}
        assert said == {("Hello", "Hi")}


@pytest.fixture
def model(cli, caplog):
    """A provider on loopback, with nothing left that would look anywhere else."""
    os.environ.update(
        AWS_ACCESS_KEY_ID="sample",
        AWS_SECRET_ACCESS_KEY="sample",
        AWS_DEFAULT_REGION="us-east-1",
        AWS_EC2_METADATA_DISABLED="true",
        NO_GCE_CHECK="true",
        LITELLM_LOCAL_MODEL_COST_MAP="True",
        LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS="True",
        LITELLM_MODE="PRODUCTION",
        HF_HUB_OFFLINE="1",
        DO_NOT_TRACK="1",
    )
    maestro.instrument()
    maestro.instrument()
    with maestro.session() as opened:
        provider = RecordedProvider(cli, opened)
        with serving(provider) as provider.url:
            yield provider
    maestro.uninstrument()
    assert not [one for one in caplog.get_records("call") if "not record" in one.getMessage()]
