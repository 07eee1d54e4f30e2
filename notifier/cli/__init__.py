"""The command line. Commands import what they need when run, so that `--help` is instant."""


def main() -> None:
    from notifier.cli.app import run

    run()
