"""Prints the count of wrong alerts, and exits 1 unless it is 0."""

import argparse
import collections
import itertools
import sys

from .replay import format_finding, format_replay
from .simulation import simulate_nights


def parse_arguments():
    parser = argparse.ArgumentParser(prog="python3 -m simulator", description=__doc__)
    parser.add_argument("--nights", type=int, default=400, help="estate-nights to simulate")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--replays", type=int, default=10,
                        help="findings to shrink and print in full; the others get one line")
    parser.add_argument("--category", default="", help="print only categories with this text")
    return parser.parse_args()


def main():
    arguments = parse_arguments()
    findings, notification_count = simulate_nights(arguments.seed, arguments.nights)
    groups = collections.defaultdict(list)
    for finding in sorted(findings, key=lambda each: each.time):
        groups[finding.category].append(finding)
    # Every category gets a replay before any gets a second.
    selected = [finding for row in itertools.zip_longest(*groups.values()) for finding in row
                if finding and arguments.category in finding.category]
    for finding in selected[:arguments.replays]:
        print(format_replay(finding), end="\n\n", flush=True)
    for finding in selected[arguments.replays:]:
        print(format_finding(finding))
    for category, group in sorted(groups.items()):
        print(f"{len(group):>7} {category}")
    print(f"{len(findings)} wrong alerts in {arguments.nights} nights "
          f"({notification_count} notifications, seed {arguments.seed})")
    return 1 if findings else 0


sys.exit(main())
