"""Sets a figure at the usual size beside that at ten times the size."""

import resource

from .. import report

SCALES = (1, 10)
# The highest ratio that passes. Sorting, and caches that overflow, cost a little more than ten.
FLAT, LINEAR = 2, 15


def compare(name, most, measure, subjects=SCALES, rounds=5):
    """measure(subject) gives seconds. The two take turns, and each has its best round count."""
    usual, tenfold = map(min, zip(*([measure(each) for each in subjects] for _ in range(rounds))))
    report(f"  {name}", f"{usual * 1e3:,.1f} ms, {tenfold * 1e3:,.1f} ms, {tenfold / usual:.1f}x",
           "flat" if most == FLAT else "linear", tenfold <= most * usual)


def command_cpu_seconds(relay, *words, **options):
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    relay.run(*words, **options)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
