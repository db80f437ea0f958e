"""A few seconds of every fault at once. It has an engine of its own, to restart."""

import dataclasses

import pytest

from harness.engine import ADVICE, find_engine
from harness.relay import TIMEOUT_S

from .load import Writer
from .rig import Rig
from .scenarios import SCENARIOS

SHORT = dataclasses.replace(
    SCENARIOS["together"], seconds=6, kills=8, outage_s=0.5, patience_s=TIMEOUT_S,
    writers=(Writer.log, Writer.page, Writer.hold_a_transaction, Writer.emit))


def test_nothing_is_lost_invented_or_out_of_order(tmp_path):
    with find_engine() as engine:
        if not engine:
            pytest.skip(ADVICE)
        rig = Rig(engine, tmp_path, SHORT.within_reach_of(engine), seed=1)
        assert rig.play() == []
    assert rig.figures()["runs"] >= 5
