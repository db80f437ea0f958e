"""What the other parts leave out, at a usual size and at ten times that."""

from . import channels, commands, database


def with_engine(engine):
    database.measure(engine)


def embedded():
    commands.measure()
    channels.measure()
