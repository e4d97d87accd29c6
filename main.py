"""Starts QuorumNav: the window, or a command."""

from cli.app import main

if __name__ == "__main__":
    main()
