"""The command line. Modules import what they need inside their commands, so that --help is quick."""
