"""Reads spool files, and restores those that earlier versions wrote."""

import contextlib
import sqlite3

from .relay import ROOT


def query(path, sql, *values):
    with contextlib.closing(sqlite3.connect(path)) as spool, spool:
        return spool.execute(sql, values).fetchall()


def restore_spool(relay, spool_format):
    dump = ROOT / f"tests/relay/spools/format_{spool_format}.dump"
    with contextlib.closing(sqlite3.connect(relay.spool)) as spool:
        spool.executescript(dump.read_text(encoding="utf-8"))
        spool.execute("PRAGMA journal_mode = WAL")
    relay.section("relay", keep="3650d")
