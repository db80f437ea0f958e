"""What the relay deletes from a server, and what it must leave."""

from harness.msdb import numbers

AUDIT = "SELECT DISTINCT package FROM etlrelay.audit ORDER BY package"
AGE = "UPDATE etlrelay.journal SET created_at = DATEADD(DAY, -3, created_at)"


def count(db, table):
    return db.value(f"SELECT COUNT(*) AS n FROM etlrelay.{table}")


def add_runs(db, package, runs, at):
    db.run(f"""
        INSERT INTO etlrelay.runs (execution_id, package)
        SELECT CONCAT(%s, n), %s FROM {numbers(runs)} AS numbers;
        INSERT INTO etlrelay.journal (created_at, kind, execution_id, package, is_business)
        SELECT {at}, k.kind, r.execution_id, r.package, 0
        FROM etlrelay.runs AS r, (VALUES ('run_started'), ('error'), ('run_finished')) AS k (kind)
        WHERE r.package = %s ORDER BY k.kind""", package, package, package)


def test_the_audit_is_kept_unless_asked_otherwise(db, relay, webhook):
    relay.section("relay", keep="1s")
    add_runs(db, "Old", 2, "'2001-01-01'")
    relay.once()
    assert (count(db, "journal"), count(db, "runs")) == (6, 2)


def test_a_run_stays_whole_while_any_of_it_is_recent_or_undelivered(db):
    for status in ("waiting", "claimed", "failed", "delivered", "withheld"):
        db.call("log_error", "1", status, "x")
    db.call("log_error", "1", "recent end", "x")
    db.run(AGE)
    db.call("run_finished", "1", "recent end")
    db.run("UPDATE etlrelay.outbox SET status = IIF(package = 'recent end', 'withheld', package)")
    db.run("EXEC etlrelay.relay_purge_audit 86400, 0")
    assert db.column(AUDIT) == ["claimed", "failed", "recent end", "waiting"]
    assert (count(db, "errors"), count(db, "runs")) == (4, 4)


def test_the_old_runs_of_a_reused_id_are_deleted(db):
    for message in ("old", "old", "recent"):
        db.run(AGE)
        db.call("run_started", "nightly", "P")
        db.call("log_error", "nightly", "P", message)
        db.call("run_finished", "nightly", "P")
    db.run("UPDATE etlrelay.outbox SET status = 'delivered'")
    db.run("EXEC etlrelay.relay_purge_audit 86400, 0")
    assert db.column("SELECT message FROM etlrelay.errors WHERE run_id IS NOT NULL") == ["recent"]
    assert (count(db, "journal"), count(db, "runs")) == (3, 1)


def test_one_call_deletes_a_small_batch_and_one_pass_all(db, relay, webhook):
    add_runs(db, "Ahead", 200, "'2999-01-01'")
    add_runs(db, "Old", 700, "'2001-01-01'")
    add_runs(db, "Recent", 200, "SYSUTCDATETIME()")
    db.run(f"""
        DELETE FROM etlrelay.log_starts;
        INSERT INTO etlrelay.log_starts (execution_id, package, started_at, is_echo)
        SELECT execution_id, package, '2001-01-01', 0 FROM etlrelay.runs;
        INSERT INTO etlrelay.outbox (kind, execution_id, package, status, created_at)
        SELECT 'rows', 'a', 'Old', 'delivered', '2001-01-01' FROM {numbers(4000)} AS numbers""")
    db.run("EXEC etlrelay.relay_purge_audit 86400, %s",
           db.value("SELECT MAX(id) AS id FROM etlrelay.journal WHERE package = 'Ahead'"))
    assert (count(db, "journal"), count(db, "runs")) == (2800, 1100)
    relay.section("relay", keep_audit="1d")
    relay.once()
    assert db.column(AUDIT) == ["Ahead", "Recent"]
    assert [count(db, table) for table in ("journal", "runs", "log_starts", "outbox")] == [
        1200, 400, 400, 0]


def test_purging_takes_its_own_role_and_alerts_do_not_wait_for_it(db, member_of, relay, webhook):
    login = member_of("etlrelay_relay")
    relay.section("server dwh", user=login.user, password=login.password, collect="none")
    relay.section("relay", keep_audit="1d")
    add_runs(db, "Old", 1, "'2001-01-01'")
    db.call("log_error", "1", "New", "x")
    assert "role etlrelay_purger" in relay.run("check", expect=1).stdout
    assert "role etlrelay_purger" in relay.once().stderr
    assert len(webhook.notices) == 1

    db.run(f"ALTER ROLE etlrelay_purger ADD MEMBER {login.user}")
    relay.run("check")
    assert db.column(AUDIT) == ["New", "Old"]
    relay.once()
    assert db.column(AUDIT) == ["New"]


def test_a_number_without_its_unit_does_not_erase_the_audit(relay):
    relay.section("relay", keep_audit=365)
    assert "keep_audit must be a time from" in relay.once(expect=2).stderr
