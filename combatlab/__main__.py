"""Where the `combatlab` command starts, and `python -m combatlab` too."""

import sys


def main() -> int:
    try:
        from combatlab.command import cli  # takes two seconds, in which Ctrl-C should be as quiet as later
    except KeyboardInterrupt:
        return 130
    return cli.main()


if __name__ == "__main__":
    sys.exit(main())
